"""Corpora, data augmentation, model fitting and evaluation. The add-on never imports these."""
