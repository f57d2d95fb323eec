"""Electromagnetic articulography (EMA): conversion of coil recordings to tracks of DRD features."""
