"""Thin wrappers of the Blender API, and its version differences."""
