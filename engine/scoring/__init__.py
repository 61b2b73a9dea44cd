"""The one score function, and the lattice of scored words."""
