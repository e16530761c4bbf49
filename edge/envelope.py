"""How an ONNX or TFLite file carries its image, and shows that not a byte of it has changed.

The envelope is one line of text in the format's own metadata. It is found and checked in the raw
bytes, so a runtime never parses a damaged file. docs/swb-format.md has its layout.
"""

import base64
import hashlib
import re

from steerwake.core.errors import InputError

KEY = "steerwake"
_UNSEALED = b"0" * 64
_ENVELOPE = re.compile(rb"steerwake-image:([0-9a-f]{64}):([A-Za-z0-9+/=]*);")


def envelope(image: bytes) -> bytes:
    return b"steerwake-image:%s:%s;" % (_UNSEALED, base64.b64encode(image))


def _with_digest(content: bytes, found: re.Match[bytes]) -> bytes:
    before, after = content[: found.start(1)], content[found.end(1) :]
    return before + hashlib.sha256(before + _UNSEALED + after).hexdigest().encode() + after


def seal(content: bytes) -> bytes:
    """Writes the whole file's digest into its envelope."""
    (found,) = _ENVELOPE.finditer(content)
    return _with_digest(content, found)


def unseal(content: bytes, subject: object) -> bytes:
    """The image in a sealed file."""
    found = _ENVELOPE.search(content)
    if not found:
        raise InputError(f"{subject}: is cut off, or not a model from steerwake export")
    if _with_digest(content, found) != content:
        raise InputError(f"{subject}: the model is cut off, damaged or altered; copy it again")
    return base64.b64decode(found[2])
