"""Keeps assets true to the disk as files are moved, copied, replaced and deleted."""
