"""Messages to and from the engine: JSON, followed by the bytes of its arrays. src/server/frames.ts has the format."""

import json
import math
import os
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ModelError

Floats = NDArray[np.float64]

HEAD = struct.Struct("<QQ")
TAG = "\0"
WORD = 8
# The kinds of dtype that count as numbers.
NUMERIC = "biuf"


@dataclass
class Column:
    """Numbers that the engine keeps in typed arrays. Any other array reaches it as nested lists."""

    values: Floats


def encode(message: object) -> bytes:
    """A frame, which holds a copy of every array."""
    blocks: list[bytes | memoryview] = []
    size = 0

    def stored(kind: str, block: bytes | memoryview, shape: tuple[int, ...]) -> object:
        nonlocal size
        offset, padding = size, bytes(-len(block) % WORD)
        blocks.extend((block, padding))
        size += len(block) + len(padding)
        return {TAG: [kind, offset, *shape]}

    def numbers(kind: str, array: NDArray[Any]) -> object:
        return stored(kind, np.ascontiguousarray(array, "<f8").reshape(-1).view(np.uint8).data, array.shape)

    def plain(value: Any) -> object:
        if value is None or isinstance(value, str | bool):
            return value
        if isinstance(value, Integral):
            return int(value)
        if isinstance(value, Real | Decimal):
            number = float(value)
            return number if math.isfinite(number) else {TAG: json.dumps(number)}
        if isinstance(value, Column):
            return numbers("array", value.values)
        if isinstance(value, bytes):
            return stored("bytes", value, (len(value),))
        if isinstance(value, Mapping):
            return {str(key): plain(item) for key, item in value.items()}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, range):
            return numbers("list", value.start + value.step * np.arange(len(value), dtype=float))
        if hasattr(value, "__array__"):
            array = np.asanyarray(value)
            # A truth value by itself is a switch, such as `clip`.
            if array.dtype.kind in NUMERIC and (array.ndim > 0 or array.dtype != bool):
                array = np.ma.filled(array.astype(float), np.nan)
                return numbers("list", array) if array.ndim > 0 else plain(float(array))
            # As a list, times would turn into counts of nanoseconds.
            return plain((array.astype(str) if array.dtype.kind in "mM" else array).tolist())
        if isinstance(value, Iterable):
            return [plain(item) for item in value]
        raise ModelError(f"{value!r} cannot be given to weightspace. Use numbers, arrays, and formulas as text.")

    text = json.dumps(plain(message)).encode()
    text += b" " * (-len(text) % WORD)
    return b"".join([HEAD.pack(len(text), size), text, *blocks])


def decode(frame: bytes) -> Any:
    """The message in a frame. Its arrays are read-only views of it."""
    start = HEAD.size + HEAD.unpack_from(frame)[0]

    def revived(fields: dict[str, Any]) -> object:
        tag = fields.get(TAG)
        if tag is None:
            return fields
        if isinstance(tag, str):
            return float(tag)
        kind, offset, count = tag
        if kind == "bytes":
            return frame[start + offset : start + offset + count]
        return np.frombuffer(frame, "<f8", count, start + offset)

    return json.loads(frame[HEAD.size : start], object_hook=revived)
