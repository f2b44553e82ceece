"""The exceptions that the package raises on purpose."""

# The checker raises it too, and imports nothing from the rest of the package.
from coneverify.checker.outcome import InputError as InputError


class NotAConeError(InputError):
    """A description does not define a convex cone."""


class LimitError(InputError):
    """The input is past a stated size limit."""


class AccuracyError(ArithmeticError):
    """A result could not be computed to its promised accuracy."""
