"""The scene description: all layout and style decisions, and their evaluation per frame."""
