"""Readers and writers of tracks, labels and tables."""
