"""Fetches a public file into the cache, and verifies it."""

import hashlib
import os
import re
import tarfile
from pathlib import Path
from typing import NamedTuple

from jaxsocial.data.compression import opened
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log

MIRROR = "JAXSOCIAL_MIRROR"


class Download(NamedTuple):
    name: str  # in the cache, and on a mirror
    url: str
    sha256: str
    # For an archive, a pattern of the files that the digest covers, since servers repack archives.
    members: str | None = None


def fetch(download: Download, folder: Path) -> Path:
    """Returns the verified file. A bad cached copy is replaced only by a verified download."""
    path = folder / download.name
    if path.exists():
        try:
            _verify(download, path, f"{path} is not the file that was published.")
            return path
        except InputError as error:
            log.warning("%s", error)
    mirror = os.getenv(MIRROR)
    url = f"{mirror.rstrip('/')}/{download.name}" if mirror else download.url
    log.info("Downloading %s", url)
    unverified = _retrieve(url, path)
    try:
        _verify(download, unverified, f"{url} is not the file that was published. Nothing is kept.")
        return unverified.replace(path)
    finally:
        unverified.unlink(missing_ok=True)


def members_of(archive: Path, pattern: str) -> dict[str, bytes]:
    """Reads the files whose paths end in `pattern` into memory, keyed by that ending."""
    with opened(archive) as file, tarfile.open(fileobj=file, mode="r|") as tar:
        return {
            match[1]: content.read()
            for member in tar
            if (match := re.search(f"/({pattern})$", member.name))
            and member.isfile()
            and (content := tar.extractfile(member))
        }


def content_digest(path: Path, members: str | None) -> str:
    digest = hashlib.sha256(b"" if members else path.read_bytes())
    for name, content in sorted(members_of(path, members).items()) if members else ():
        digest.update(f"{name} {len(content)}\n".encode() + content)
    return digest.hexdigest()


def _retrieve(url: str, path: Path) -> Path:
    import pooch  # slow to import

    pooch.get_logger().setLevel("WARNING")
    unverified = path.with_name(f".unverified-{path.name}")
    unverified.unlink(missing_ok=True)
    try:
        return Path(pooch.retrieve(url, None, unverified.name, path.parent))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{url} could not be downloaded. Try again, or save that file as {path}. ({error})"
        ) from error


def _verify(download: Download, path: Path, problem: str) -> None:
    try:
        digest = content_digest(path, download.members)
    except (InputError, tarfile.TarError) as error:
        raise InputError(f"{problem} ({error})") from error
    if digest != download.sha256:
        raise InputError(f"{problem} (Its digest is {digest}, not {download.sha256}.)")
