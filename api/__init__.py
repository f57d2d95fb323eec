"""The public Python functions. `render` selects the backend."""
