"""The Blender backend: renders a scene through the rasterizer, or else through an engine."""
