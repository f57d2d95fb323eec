"""Acoustic features at 100 frames per second, and dynamic time warping."""
