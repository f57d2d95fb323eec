"""Errors, files, tasks, options, channels, tracks and time conversion."""
