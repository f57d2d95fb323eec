"""Data augmentation: simulated speakers, accents, isolated words and recording conditions."""
