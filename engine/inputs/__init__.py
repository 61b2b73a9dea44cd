"""Users' files: recordings, manifests and text."""
