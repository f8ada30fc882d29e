"""Finding a data file, and fetching it once if it is not here.

A download is held in memory until its checksum is known to be right. So the cache never holds a
damaged file, and a file that is found there needs no second check.
"""

import hashlib
import os
from pathlib import Path
from time import monotonic

from fsvm._base.files import replacing

# A server that is silent for this long is given up, so that an offline machine fails quickly.
SILENCE_SECONDS = 4
# A server that trickles its answer is never silent, so the whole download has a limit too.
DOWNLOAD_SECONDS = 60
# Our data files are a few megabytes. A longer answer than this is wrong, and must not fill memory.
MOST_BYTES = 2**25
# The two limits above are checked after each read of at most this size.
CHUNK_BYTES = 2**16


def cache_folder() -> Path:
    """fsvm's folder in the user's cache, by the convention of Linux or else of Windows."""
    configured = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    cache = Path(configured) if configured else Path.home() / ".cache"
    return cache / "fsvm"


def locate(name: str) -> Path | None:
    """The file of this name in the folder FSVM_DATA, else in the cache, else None."""
    data_folder = os.environ.get("FSVM_DATA")
    folders = [Path(data_folder), cache_folder()] if data_folder else [cache_folder()]
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    return None


def fetch(url: str, sha256: str, target: Path) -> Path:
    """Download `url` to `target`. Any failure is an OSError, and leaves no file."""
    content = _download(url)
    if hashlib.sha256(content).hexdigest() != sha256:
        raise OSError(f"the download from {url} has the wrong checksum")
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as file:
        file.write(content)
    return target


def _download(url: str) -> bytearray:
    """The content at `url`, if it comes within the limits of time and size."""
    # These modules are slow to import, and seldom needed.
    from http.client import HTTPException
    from urllib.request import urlopen

    content = bytearray()
    deadline = monotonic() + DOWNLOAD_SECONDS
    try:
        with urlopen(url, timeout=SILENCE_SECONDS) as response:
            # Unlike `read`, `read1` returns whatever has come, and does not wait for a full chunk.
            while chunk := response.read1(CHUNK_BYTES):
                content += chunk
                if len(content) > MOST_BYTES or monotonic() > deadline:
                    raise OSError("the answer is too long, or too slow")
    except (OSError, HTTPException) as error:
        # The errors of urllib and ssl keep their plainest message in `reason`.
        reason = getattr(error, "reason", error)
        raise OSError(f"could not download {url}: {reason}") from error
    return content
