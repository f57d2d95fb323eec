"""Surfaces of the 3D view, extruded laterally from the side view and moved by its morph weights.

A point is (z, y, x) in millimetres: a side-view point, then its distance from the midsagittal
plane. Positive x is the near half, which the view can cut away. Each module builds only that half.
"""
