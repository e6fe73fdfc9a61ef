"""Ways to damage a safetensors file. All but the first two keep its size."""

import re

DAMAGES = {
    "cut short": lambda data: data[:-9],
    "emptied": lambda data: b"",
    "header zeroed": lambda data: bytes(64) + data[64:],
    "last third zeroed": lambda data: data[: -(len(data) // 3)].ljust(len(data), b"\0"),
    "one bit": lambda data: data[:-2] + bytes([data[-2] ^ 1]) + data[-1:],
    "another type": lambda data: data.replace(b'"F32"', b'"I32"', 1),
    "another name": lambda data: data.replace(b"bias", b"bear", 1),
    "another loss": lambda data: re.sub(rb"(losses[^\d]*)(\d)", _other_digit, data, count=1),
}


def _other_digit(match):
    return match[1] + (b"2" if match[2] == b"1" else b"1")
