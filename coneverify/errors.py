"""The exceptions that the package raises on purpose."""


class InputError(ValueError):
    """An argument cannot be used; the message names the cause."""


class NotAConeError(InputError):
    """A description does not define a convex cone."""


class LimitError(InputError):
    """The input is past a stated size limit."""


class AccuracyError(ArithmeticError):
    """A result could not be computed to its promised accuracy."""
