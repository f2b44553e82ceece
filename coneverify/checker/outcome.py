"""The three ways in which a certificate fails to be verified."""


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
