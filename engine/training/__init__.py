"""Training of the acoustic model. Most of it needs the extra `train`."""
