"""Benchmarks of whole processes. Run them with `python -m articulens.benchmarks`."""
