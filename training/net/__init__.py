"""Training of the default convolutional network. All but adaptation needs the `train` extra."""
