"""Downloading a data set once, and holding every later download to the first."""

import hashlib
import shutil
import sys
from pathlib import Path

from medpodium.config.download import Download
from medpodium.data.store import Record, Store, read_record, write_record
from medpodium.io.archives import is_archive, unpack
from medpodium.io.errors import FileError, InputError
from medpodium.io.folders import is_litter


def store_download(download: Download, store: Store, own_record: Path) -> Record:
    """Fill the store unless a run already has. `own_record` is the project's copy of the record.

    The cache's copy lies beside the store, and so outlasts its deletion.
    """
    with store.drafting() as draft:
        if draft:
            earlier = _records(store, store.beside("json"), own_record)
            version = download.version or next((each["version"] for each in earlier.values()), None)
            partial = store.beside("partial")
            partial.mkdir(exist_ok=True)
            origin = _fetch(download, version, partial, draft.files)
            fresh = draft.seal({"key": store.folder.name, "source": download.source} | origin)
            shutil.rmtree(partial)
            _require_same(fresh, earlier)
            write_record(fresh, store.beside("json"))
    record = store.record
    assert record
    _require_same(record, _records(store, own_record))
    write_record(record, own_record)
    return record


def _records(store: Store, *paths: Path) -> dict[Path, Record]:
    """Those of the records that exist, and are of this source."""
    found = {path: read_record(path) or {} for path in paths}
    return {path: each for path, each in found.items() if each.get("key") == store.folder.name}


def _require_same(record: Record, earlier: dict[Path, Record]) -> None:
    others = [
        str(path.absolute()) for path, old in earlier.items() if old["content"] != record["content"]
    ]
    if others:
        raise InputError(
            f"{record['source']} is not what it was at an earlier download, so results would "
            f"change. To accept the new data, delete {' and '.join(others)}, and run again."
        )


def _fetch(download: Download, version: int | None, partial: Path, files: Path) -> Record:
    """Download into `partial`, and unpack into `files`. A client is slow to import."""
    arrived: list[Path] = []
    if download.kaggle:
        from medpodium.data.downloads.kaggle import fetch_dataset

        folder, version = fetch_dataset(download, version, partial)
        folder.replace(files)  # in one step, since kagglehub takes what is left for complete
    elif download.synapse:
        from medpodium.data.downloads.synapse import fetch_entity

        path, version = fetch_entity(download, version, partial)
        arrived = [path]
    else:
        from medpodium.data.downloads.web import fetch_file

        arrived = [fetch_file(file, partial, download.page) for file in download.files]
    checksums = {path.name: _take_in(path, files, download.source) for path in arrived}
    return {"version": version, "checksums": checksums}


def _take_in(path: Path, files: Path, source: str) -> str:
    """Add a downloaded file's content to `files`, and give its checksum."""
    folder = files.with_name("unpacked")
    if is_archive(path):
        print(f"Unpacking {path.name}", file=sys.stderr, flush=True)
        try:
            unpack(path, folder)
        except FileError as error:
            if not getattr(error.__cause__, "errno", None):  # a full disk is not the file's fault
                path.unlink()
            raise InputError(f"{path.name}, from {source}: {error.cause}") from error
    else:
        folder.mkdir()
        shutil.copyfile(path, folder / path.name)
    _merge(folder, files, source)
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def _merge(folder: Path, into: Path, source: str) -> None:
    """Move all of `folder` into another, as if both had been unpacked in one place."""
    for path in list(folder.iterdir()):
        target = into / path.name
        if not target.exists():
            path.rename(target)
        elif path.is_dir() and target.is_dir() and not path.is_symlink():
            _merge(path, target, source)
        elif not is_litter(path.name):
            raise InputError(f"{source}: two of the files hold '{path.name}' in the same folder.")
    shutil.rmtree(folder)
