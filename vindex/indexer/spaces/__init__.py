"""Opens an index for writing, and moves it to newer models and formats."""
