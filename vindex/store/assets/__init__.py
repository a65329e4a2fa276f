"""The files and ids that users know, with their metadata and collections."""
