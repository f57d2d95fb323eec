"""The lesson state that a .blend file stores, and the operations that change it."""
