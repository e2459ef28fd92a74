"""Digests of content, by which a change is told from a mere touch or move."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from io import FileIO
from pathlib import Path

from medpodium.io.folders import is_folder, list_files, whole_file
from medpodium.io.threads import in_threads

ABSENT = ""
UNREADABLE = "unreadable"
CACHE = Path(".snakemake/digests")  # in the working directory, which all jobs share
_LENGTH = 24
_READERS, _BLOCK_BYTES = 4, 1 << 16
# File systems with coarse clocks give an edit this soon after another the same times.
_SETTLED_NS = 2_000_000_000


def digest_of(*parts: object) -> str:
    """A digest of plain values: text, numbers, lists and dictionaries."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:_LENGTH]


def digest_file(path: Path | str) -> str:
    digest = hashlib.sha256()
    try:
        with FileIO(path) as file:  # hashlib's own loop takes twice as long on small files
            while block := file.read(_BLOCK_BYTES):
                digest.update(block)
        return digest.hexdigest()[:_LENGTH]
    except OSError:
        return UNREADABLE  # whoever needs the content says why


def digest_files(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Each file's digest, or ABSENT. A file is read again only if its size or times changed."""
    memo = CACHE / digest_of(str(folder.resolve()))
    known: dict[str, str] = json.loads(memo.read_bytes()) if memo.exists() else {}
    settled, prefix = time.time_ns() - _SETTLED_NS, f"{folder}/"

    def place(name: str) -> str:  # building a Path would cost more than looking at the file
        return name if name[0] == "/" else prefix + name

    digests, changed = {}, {}
    for name in names:
        stat = _stat(place(name))
        if isinstance(stat, str):
            digests[name] = stat
            continue
        stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        noted, _, digests[name] = known.get(name, "").partition(":")
        if noted != stamp:
            changed[name] = stamp if stat.st_ctime_ns < settled else None
    fresh = in_threads(lambda name: digest_file(place(name)), list(changed), _READERS)
    digests |= zip(changed, fresh, strict=True)
    lasting = {
        n: f"{at}:{digests[n]}" for n, at in changed.items() if at and digests[n] != UNREADABLE
    }
    if lasting:
        with whole_file(memo) as draft:
            draft.write_text(json.dumps(known | lasting))
    return digests


def _stat(path: str) -> os.stat_result | str:
    """The file's status, or else what stands for its digest."""
    try:
        return os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:  # a circle of links, or a folder that is shut
        return UNREADABLE


def digest_path(path: Path) -> str:
    """A digest of one file, or of the names and content of a folder's images and masks."""
    if is_folder(path):
        return digest_of(digest_files(path, list_files(path)))
    return digest_files(path.parent, [path.name])[path.name]
