"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    """Only a finished computation may give `YES` or `NO`."""

    YES = 0
    NO = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    CRASH = 4
    INTERRUPTED = 130
    CLOSED_PIPE = 141
