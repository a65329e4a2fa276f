"""Scan, decode, embed, find events, commit."""
