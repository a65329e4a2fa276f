"""Packets to pictures, and pictures back to previews and clips."""
