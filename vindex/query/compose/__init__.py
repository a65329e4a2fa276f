"""Queries made of several conditions: all must hold, are excluded, or follow one another."""
