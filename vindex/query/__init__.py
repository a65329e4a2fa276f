"""Shortlist, ground, rank."""
