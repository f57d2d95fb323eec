"""Training of the second paper's hidden Markov models (HMMs)."""
