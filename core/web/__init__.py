"""Offline web pages."""
