"""Bundled caption fonts, and the choice of a font for each character."""
