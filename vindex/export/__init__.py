"""Moments as timelines, tables and clips."""
