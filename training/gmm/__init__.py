"""Training of the first paper's Gaussian mixture model (GMM)."""
