"""Stationarity, polishing and the second-order test, in floating point."""
