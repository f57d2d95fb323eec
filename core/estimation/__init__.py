"""Estimators that map audio to a track, with chunking, alignment and streaming."""
