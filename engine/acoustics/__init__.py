"""Acoustic models: audio in, a score for each HMM state of each frame out."""
