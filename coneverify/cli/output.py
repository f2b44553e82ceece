"""Printing results, as text or as JSON, and progress."""

from __future__ import annotations

import dataclasses
import json
import math
import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from typing import Any, TextIO

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_TICK_SECONDS = 1.0


def show(text: str, stream: TextIO) -> None:
    """Print text that may quote a user's file, so that none of it acts on the terminal."""
    plain = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def as_json(result: Any) -> str:
    """Strict JSON whose keys are the result's public fields. A number that is not finite is null."""
    return json.dumps(_plain(result), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if dataclasses.is_dataclass(value):
        return {
            field.name: _plain(getattr(value, field.name))
            for field in dataclasses.fields(value)
            if not field.name.startswith("_") and not field.metadata.get("internal")
        }
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


@contextmanager
def progress(task: str) -> Iterator[None]:
    """On a terminal, show the time spent once work has taken a second."""
    stream, finished = sys.stderr, threading.Event()

    def tick() -> None:
        start, line = time.monotonic(), ""
        while not finished.wait(_TICK_SECONDS):
            if sys.stderr is stream:  # else the library's progress bar has taken over
                line = f"{task}: working, {time.monotonic() - start:.0f} s (Ctrl-C stops)"
                print(line, end="\r", file=stream, flush=True)
        if line:
            print(" " * len(line), end="\r", file=stream, flush=True)

    clock = threading.Thread(target=tick, daemon=True)
    if stream.isatty():
        clock.start()
    try:
        yield
    finally:
        finished.set()
        if clock.is_alive():
            clock.join()
