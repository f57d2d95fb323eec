"""Keyframes from a track, and lip sync for other characters: mouth shapes, visemes and links."""
