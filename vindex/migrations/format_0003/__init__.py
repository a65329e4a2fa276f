"""The steps that take an index from format 0002 to 0003, one module for each subject."""
