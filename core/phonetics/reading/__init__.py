"""Conversion of each writing system and phone set to phones."""
