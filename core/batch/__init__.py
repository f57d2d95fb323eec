"""Jobs that turn sources into outputs: `planning` lists them, and `runner` runs them."""
