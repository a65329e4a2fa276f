"""Speed, memory and quality, measured side by side with a baseline. See docs/performance.md."""
