"""Fail if modules of the package import each other in a cycle, also from inside functions.

import-linter compares only siblings, so it misses a cycle through a package's `__init__.py`.
"""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

graph = grimp.build_graph("articulens", cache_dir=None)
importers = {module: graph.find_modules_that_directly_import(module) for module in graph.modules}
try:
    TopologicalSorter(importers).prepare()
except CycleError as error:
    sys.exit(f"Import cycle: {' -> '.join(error.args[1])}")
