"""Verdicts, and the proofs that the checker is asked to accept."""
