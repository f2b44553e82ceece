"""The certificate file: one JSON object, read without running any code."""

from __future__ import annotations

import os
import stat
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import msgspec

from coneverify.checker.bound import BoundProof
from coneverify.checker.cone import Form
from coneverify.checker.fields import (
    STORED_AS,
    Integers,
    Matrix,
    Record,
    Vector,
    decode_field,
    encode_field,
)
from coneverify.checker.local import LocalProof, Multipliers
from coneverify.checker.outcome import InputError, Malformed, limit

FORMAT_VERSION: Final = 1
MAX_DIM = 5000
MAX_BYTES = 2**30

Size = Annotated[float, msgspec.Meta(ge=0)]


class Verdict(StrEnum):
    """What a certificate says about its point."""

    STRICT_LOCAL_MAX = "strict_local_max"
    PLATEAU = "plateau"
    NOT_LOCAL_MAX = "not_local_max"
    UNDECIDED = "undecided"

    @property
    def is_local_max(self) -> bool | None:
        return None if self is Verdict.UNDECIDED else self is not Verdict.NOT_LOCAL_MAX


class Problem(Record, frozen=True):
    """The matrix, the cone (null if it has no conic form) and the normalised candidate."""

    X: Matrix
    cone: Form | None
    candidate: Vector
    tol: Annotated[float, msgspec.Meta(gt=0)]
    labels: list[str] | None = None


class Claim(Record, frozen=True):
    """The certificate's fields. Points are flat vectors, and an infinite number is null."""

    verdict: Verdict
    is_local_max: bool | None
    proved: bool
    reason: str
    point: Vector
    distance: Size
    value: float
    multiplier: Vector
    margin: float | None
    enclosure: Size | None
    radius: Size | None
    excess: Size | None
    better_point: Vector | None
    scope: Literal["local", "global"]
    upper_bound: float | None
    gap: float | None
    is_global: bool | None


class Proof(Record, frozen=True, omit_defaults=True):
    """The evidence. A point is exact: its entries and then its auxiliary values, at any scale."""

    point: Integers | None = None
    local: LocalProof | None = None
    level_point: Integers | None = None
    better_point: Integers | None = None
    is_ascent: bool | None = None
    """Whether `better_point` is offered against a local maximum, and not only a global one."""
    separation: Multipliers | None = None
    bound: BoundProof | None = None


class Document(Record, frozen=True):
    """A coneverify certificate."""

    format_version: Literal[1]
    problem: Problem
    claim: Claim
    proof: Proof | None


class _Header(msgspec.Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]


def encode(document: Document) -> bytes:
    return msgspec.json.encode(document, enc_hook=encode_field)


def read(path: str | os.PathLike[str]) -> Document:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must name a certificate file, but is a {type(path).__name__}")
    file = Path(path)
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{file} is a folder or a device, not a certificate file")
    limit(status.st_size <= MAX_BYTES, f"the file is past the limit of {MAX_BYTES >> 20} MiB")
    content = file.read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Header).format_version
        limit(version == FORMAT_VERSION, f"the format is later than this checker's, {FORMAT_VERSION}")
        return msgspec.json.decode(content, type=Document, dec_hook=decode_field)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Malformed(f"not a certificate: {ascii(str(error))[1:-1][:300]}") from None


def schema() -> dict[str, Any]:
    """The JSON Schema of the file."""
    stored, components = msgspec.json.schema_components(list(STORED_AS.values()))
    by_marker = dict(zip(STORED_AS, stored, strict=True))
    result = msgspec.json.schema(Document, schema_hook=lambda marker: by_marker[marker])
    result["$defs"].update(components)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **result}
