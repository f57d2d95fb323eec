"""Training of the second paper's time-delay recurrent network."""
