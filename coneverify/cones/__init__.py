"""Cones: the base class, the catalogue and the algebra."""
