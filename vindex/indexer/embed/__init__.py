"""Decodes and embeds videos, on this machine or on a cluster."""
