"""Numerical routines on plain arrays. They know no `Cone`."""
