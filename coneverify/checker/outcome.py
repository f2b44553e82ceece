"""The three ways in which a certificate fails to be verified, and the one call that raises each."""

MAX_WORK = 10**11  # in units of about a nanosecond
BYTE = 100
"""What a byte of memory costs, so that `MAX_WORK` buys 1 GB."""


class InputError(ValueError):
    """An argument cannot be used; the message names the cause."""


class Rejected(Exception):
    """The proof does not establish the claim."""


class Malformed(Exception):
    """The data is not a certificate."""


class Unsupported(Exception):
    """The certificate has no proof, has a later format, or is past a stated limit."""


def require(condition: object, failure: str) -> None:
    """One step of a proof. A comparison of overlapping intervals, or with NaN, is false."""
    if not condition:
        raise Rejected(failure)


def expect(condition: object, failure: str) -> None:
    """One demand of the file format."""
    if not condition:
        raise Malformed(failure)


def limit(condition: object, failure: str) -> None:
    """One limit of this checker."""
    if not condition:
        raise Unsupported(failure)


class Meter:
    """Counts work before it is done, so that no part of a proof keeps the checker busy for long."""

    def __init__(self) -> None:
        self.work = 0

    def spend(self, work: int) -> None:
        self.work += work
        limit(self.work <= MAX_WORK, "the proof is past the checker's limit on work")
