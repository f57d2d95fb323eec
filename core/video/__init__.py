"""Rasterizes display lists, and encodes them as videos and stills."""
