"""A check of MATLAB files before SciPy reads them, as its compiled reader crashes on a damaged one."""

from __future__ import annotations

import struct
import zlib

from coneverify.files.source import MAX_BYTES, Source

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16}
_SPARSE_CLASS, _NUMERIC_CLASSES = 5, range(5, 16)
_COMPLEX_FLAG = 0x800


def numeric_variables(source: Source, content: bytes) -> bytes:
    """The same file, uncompressed, with only its numeric variables, each of which is well formed."""
    if content.startswith((b"MATLAB 7.3", b"# Created by Octave")):
        raise source.error("this version of the format is not read; save it again with -v7")
    if 0 in content[:4]:
        return content  # version 4, which SciPy reads in plain Python
    endian = "<" if content[126:_HEADER] == b"IM" else ">"
    kept, position, unpacked = [content[:_HEADER]], _HEADER, 0
    while position < len(content):
        kind, length = struct.unpack_from(f"{endian}II", content, position)
        variable = content[position : position + 8 + length]
        position += 8 + length
        if kind == _COMPRESSED:
            packed = variable[8:]
            declared = struct.unpack(f"{endian}II", zlib.decompressobj().decompress(packed, 8))[1]
            unpacked += declared
            source.limit(unpacked, MAX_BYTES, "unpacked bytes")
            variable = zlib.decompressobj().decompress(packed, 8 + declared + 1)
        if _is_numeric(variable, endian):
            kept.append(variable)
    return b"".join(kept)


def _is_numeric(variable: bytes, endian: str) -> bool:
    kind, length, _, _, flags = struct.unpack_from(f"{endian}5I", variable)
    if kind != _MATRIX or length != len(variable) - 8:
        raise ValueError("a variable is cut short or damaged")
    if flags & 0xFF not in _NUMERIC_CLASSES:
        return False
    # After the flags: shape, name, a sparse matrix's two indices, real part, imaginary part.
    position = 24
    for _ in range(3 + 2 * (flags & 0xFF == _SPARSE_CLASS) + bool(flags & _COMPLEX_FLAG)):
        kind, length = struct.unpack_from(f"{endian}II", variable, position)
        length = 0 if kind >> 16 else length  # a short element lies inside its own tag
        if kind & 0xFFFF not in _DATA_TYPES or position + 8 + length > len(variable):
            raise ValueError("a variable is damaged")
        position += 8 + length + -length % 8
    return True
