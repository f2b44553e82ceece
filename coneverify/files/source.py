"""Where an input comes from, and how large it may be."""

from __future__ import annotations

import gzip
import math
import os
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import TypeAlias

from coneverify.errors import InputError, LimitError

Location: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2**30
MAX_ENTRIES = 10**8
MAX_SIDE = 5 * 10**6

_CONTAINERS = (".npz", ".mat", ".xlsx", ".xlsm")
_CHUNK = 2**24


@dataclass(frozen=True)
class Source:
    """A file, and perhaps one sheet or variable in it."""

    path: Path
    member: str | None = None

    @classmethod
    def parse(cls, location: Location) -> Source:
        """Read `FILE`, or `FILE:NAME` for a format that holds several arrays."""
        file, _, member = os.fspath(location).rpartition(":")
        if file.lower().endswith(_CONTAINERS):
            return cls(Path(file).expanduser(), member)
        return cls(Path(location).expanduser())

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}:{self.member}"

    @property
    def suffix(self) -> str:
        """The extension that names the format."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")

    def limit(self, amount: int, most: int, what: str) -> None:
        if amount > most:
            raise LimitError(f"{self}: more than the limit of {most:,} {what}")

    def limit_shape(self, shape: Sequence[int], stored: int | None = None) -> None:
        """Refuse a declared shape, with `stored` entries if it is sparse, before allocating it."""
        self.limit(max(shape, default=0), MAX_SIDE, "rows or columns")
        self.limit(math.prod(shape) if stored is None else stored, MAX_ENTRIES, "entries")

    def content(self) -> bytes:
        """The file's bytes, unpacked if its name ends in `.gz`."""
        try:
            self.limit(self.path.stat().st_size, MAX_BYTES, "bytes")
            with self.path.open("rb") as file:
                content = self._drain(file)
        except OSError as error:
            raise self.error(error.strerror or str(error)) from None
        if self.path.suffix.lower() == ".gz":
            with self.parsing("gzip"), gzip.GzipFile(fileobj=BytesIO(content)) as packed:
                packed.peek(1)
                # The last four bytes declare the unpacked size.
                self.limit(int.from_bytes(content[-4:], "little"), MAX_BYTES, "unpacked bytes")
                content = self._drain(packed)
        if not content:
            raise self.error("the file is empty")
        return content

    def archive(self, content: bytes, most: int) -> zipfile.ZipFile:
        """Open a zip archive that unpacks to at most `most` bytes."""
        archive = zipfile.ZipFile(BytesIO(content))
        self.limit(sum(item.file_size for item in archive.infolist()), most, "unpacked bytes")
        return archive

    def choose(self, names: Sequence[str], role: str) -> str:
        """The member that was asked for, else the only one, else the one named after its `role`."""
        if not names:
            raise self.error("the file holds no data")
        if self.member is None and len(names) == 1:
            return names[0]
        wanted = self.member or role
        matches = [name for name in names if name.casefold() == wanted.casefold()]
        if wanted in matches or len(matches) == 1:
            return wanted if wanted in matches else matches[0]
        listed = ", ".join(map(repr, names[:20]))
        raise self.error(f"the file holds {listed}; name one, as in {self.path}:{names[0]}")

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Turn whatever a library raises on a damaged file into a message about that file."""
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except InputError:
            raise
        except Exception as error:
            raise self.error(f"not a readable {kind} file ({error})") from None

    def _drain(self, file: BufferedIOBase) -> bytes:
        content = BytesIO()
        while content.write(file.read(_CHUNK)):
            self.limit(content.tell(), MAX_BYTES, "bytes")
        return content.getvalue()
