"""Downloaded and unpacked data, kept for all runs and held to what it was on arrival."""

import fcntl
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medpodium.io.archives import unpack
from medpodium.io.digests import digest_file, digest_files, digest_of, digest_path
from medpodium.io.errors import FileError, some
from medpodium.io.folders import list_files, whole_file

Record = dict[str, Any]  # where data came from, and under "content" a digest of all its files
CACHE_VARIABLE = "MEDPODIUM_DATA_CACHE"
_ANY_SUFFIX = ("",)


def cache_folder() -> Path:
    folder = Path(os.environ.get(CACHE_VARIABLE) or "~/.cache/medpodium/data").expanduser()
    if not folder.is_absolute():  # it would start at each run's --directory
        raise FileError(folder, f"{CACHE_VARIABLE} must be an absolute path")
    return folder


def read_record(path: Path) -> Record | None:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise FileError(path, "cannot be read. Delete it, and it is made anew.") from error


def write_record(record: Record, path: Path) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps(record, indent=2) + "\n")


@dataclass(frozen=True)
class Store:
    """The folder of one data set. It appears whole, and is then only read."""

    folder: Path

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def record(self) -> Record | None:
        """None until it is filled."""
        return read_record(self.folder / "record.json") if self.files.is_dir() else None

    def beside(self, suffix: str) -> Path:
        return self.folder.with_name(f"{self.folder.name}.{suffix}")

    @contextmanager
    def drafting(self) -> Iterator["Store | None"]:
        """Give a draft that takes this store's place when the block ends, or None if it is filled.

        One run drafts at a time, and the others wait for it.
        """
        if self.record:  # needs no lock, so a cache may be read-only
            yield None
            return
        draft = Store(self.beside("draft"))
        with self._locked():
            if self.record:
                yield None
                return
            try:
                shutil.rmtree(draft.folder, ignore_errors=True)
                draft.files.mkdir(parents=True)
                yield draft
                shutil.rmtree(self.folder, ignore_errors=True)
                draft.folder.rename(self.folder)
            finally:
                shutil.rmtree(draft.folder, ignore_errors=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            lock = self.beside("lock").open("a")
        except OSError as error:
            cause = f"cannot be written: {error.strerror}. {CACHE_VARIABLE} names another folder."
            raise FileError(self.folder.parent, cause) from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(f"Waiting for another run to fill {self.folder}", file=sys.stderr, flush=True)
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def seal(self, origin: Record) -> Record:
        """Note each file as it now is."""
        digests = {name: digest_file(self.files / name) for name in self._names()}
        listing = {name: [self._stamp(name), digest] for name, digest in digests.items()}
        (self.folder / "listing.json").write_text(json.dumps(listing))
        record = origin | {"content": digest_of(digests)}
        write_record(record, self.folder / "record.json")
        return record

    def verify(self) -> None:
        """Refuse a store in which files were changed, added or removed. Nothing is overwritten."""
        listing, names = read_record(self.folder / "listing.json") or {}, set(self._names())
        touched = [name for name in names & listing.keys() if self._stamp(name) != listing[name][0]]
        digests = digest_files(self.files, touched)
        edited = {name for name in touched if digests[name] != listing[name][1]}
        if changed := sorted(edited | (names ^ listing.keys())):
            raise FileError(
                self.folder,
                f"was changed after it was unpacked: {some(changed)}. Delete this folder to get "
                f"it anew. To use the changes, move its '{self.files.name}' away and name that.",
            )

    def _names(self) -> list[str]:
        return list_files(self.files, _ANY_SUFFIX)

    def _stamp(self, name: str) -> str:
        stat = os.lstat(f"{self.files}/{name}")
        return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def store_archive(archive: Path, digest: str, store: Store) -> Record:
    """Unpack the archive that has this digest, unless a run already has."""
    with store.drafting() as draft:
        if draft:
            unpack(archive, draft.files)
            if digest_path(archive) != digest:
                raise FileError(archive, "changed while the run was under way. Run again.")
            draft.seal({"source": archive.name})
    assert store.record
    return store.record
