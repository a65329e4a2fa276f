"""One writer for each timeline and table format."""
