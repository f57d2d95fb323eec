"""Clip loading, time maps and the alignment of two clips."""
