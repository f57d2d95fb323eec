"""Lip sync for an animator's own character."""
