"""Loading of speech and EMA corpora, and of their training targets."""
