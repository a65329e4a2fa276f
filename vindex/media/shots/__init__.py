"""Finds the cuts, and chooses the frames to embed and to keep as thumbnails."""
