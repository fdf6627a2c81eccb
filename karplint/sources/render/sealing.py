"""Keeps what a renderer printed so that only the holder of its whole input can read it.

Any value of any object may be a credential, and no list of names tells which. The key is a digest of the input's bytes
and is stored nowhere, so whoever can open an entry could have rendered it anyway.
"""

import base64
import json
import os
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

_NONCE_BYTES = 12


def key_for(parts: Iterable[bytes]) -> bytes:
    """From the bytes themselves, as the cache holds Git's digests of the same files."""
    digest = sha256(b"karplint seal")
    for part in parts:
        digest.update(b"%d:" % len(part))
        digest.update(part)
    return digest.digest()


def sealed(value: Any, key: bytes) -> str:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = os.urandom(_NONCE_BYTES)
    return base64.b64encode(nonce + AESGCM(key).encrypt(nonce, json.dumps(value).encode(), None)).decode()


def opened(text: str, key: bytes) -> Any:
    """None if the text was sealed with another key."""
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    content = base64.b64decode(text)
    try:
        return json.loads(AESGCM(key).decrypt(content[:_NONCE_BYTES], content[_NONCE_BYTES:], None))
    except InvalidTag:
        return None
