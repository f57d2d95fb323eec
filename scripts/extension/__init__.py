"""Helpers of `build_extension.py`."""
