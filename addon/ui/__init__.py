"""Operators and panels. They hold no logic, and import heavy modules lazily."""
