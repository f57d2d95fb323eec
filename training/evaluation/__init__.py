"""Scoring of estimators against measured movement and aligned phones."""
