"""Random keys for tokens and invitations."""

import hashlib
import secrets


def new_key() -> str:
    return secrets.token_urlsafe(32)


def digest(key: str) -> str:
    """What is stored of a key. With 256 random bits there is nothing to guess, so a fast hash is enough."""
    return hashlib.sha256(key.encode()).hexdigest()
