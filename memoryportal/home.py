"""The data folder, and the two small files in it that settings are read from. No Django."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

DEFAULT_URL = "http://127.0.0.1:8000"


def data_folder() -> Path:
    chosen = os.environ.get("MEMORYPORTAL_HOME")
    folder = Path(chosen).expanduser().resolve() if chosen else user_data_path("memoryportal")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    """The folder's secret, generated on first use."""
    path = folder / "secret.key"
    if not path.exists():
        # Linking a finished file means that processes which start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def remember_url(folder: Path, url: str) -> None:
    """Note where the portal is served, so that commands print links that work."""
    (folder / "url").write_text(url)


def last_url(folder: Path) -> str:
    path = folder / "url"
    return path.read_text().strip() if path.exists() else DEFAULT_URL


def demo_folder() -> Path:
    chosen = os.environ.get("MEMORYPORTAL_HOME")
    return Path(chosen).expanduser() / "demo" if chosen else user_data_path("memoryportal-demo")
