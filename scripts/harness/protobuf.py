# SPDX-License-Identifier: MIT
"""Just enough of protobuf's wire format to talk to the trace processor and to split a trace."""
from __future__ import annotations

from collections import defaultdict
from typing import Any, Iterator


def varint(number: int) -> bytes:
    low, high = number & 0x7f, number >> 7
    return bytes([low | 0x80]) + varint(high) if high else bytes([low])


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def varints(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = read_varint(data, at)
        yield value


def decode(data: bytes) -> dict[int, list[Any]]:
    """Returns the values of each field: numbers or bytes, and none for a field that is absent."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        size = {1: 8, 5: 4}.get(tag & 7)
        if size is None:
            size, at = read_varint(data, at)
        if tag & 7 == 0:
            fields[tag >> 3].append(size)
            continue
        if at + size > len(data):
            raise ValueError("the message is cut short")
        fields[tag >> 3].append(data[at:at + size])
        at += size
    return fields
