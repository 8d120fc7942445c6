"""The home folder, which holds everything that the embedded server stores."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path


def make_home(folder: str) -> Path:
    """Create the folder if need be, readable by its owner alone."""
    home = Path(folder).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def stored_secret_key(home: Path) -> str:
    """Read the home's secret key, making one first if there is none."""
    path = home / "secret_key"
    if not path.exists():
        # Linking a finished file means that two processes starting at once agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, contextlib.suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
