"""Zip and tar archives, as users and data hosts make them."""

import lzma
import os
import shutil
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Literal, NamedTuple

from medpodium.io.errors import FileError, is_disk_full
from medpodium.io.folders import is_folder, is_litter

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
MOST_BYTES = 10**12
MOST_ENTRIES = 5_000_000
_LONGEST_LINK = 4096
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError)


class _Entry(NamedTuple):
    name: str
    kind: Literal["file", "folder", "link", "hard link"]
    size: int
    mode: int
    target: str
    open: Callable[[], IO[bytes] | None]


def is_archive(path: Path) -> bool:
    """Whether the name is that of a zip or tar file. A folder of such a name is none."""
    return path.name.lower().endswith(ARCHIVE_SUFFIXES) and not is_folder(path)


def list_archive(path: Path) -> list[str]:
    """Sorted paths of the files in an archive, less the litter."""
    with _blaming(path):
        entries = _entries(path, MOST_BYTES, MOST_ENTRIES)
        names = [entry.name for entry in entries if entry.kind != "folder"]
    return sorted(name for name in names if not any(map(is_litter, name.split("/"))))


def read_entry(archive: Path, name: str, most_bytes: int) -> bytes:
    """The start of a file that `list_archive` names. A link holds nothing."""
    with _blaming(archive):
        for entry in _entries(archive, MOST_BYTES, MOST_ENTRIES):
            if entry.name == name and entry.kind == "file" and (source := entry.open()):
                with source:
                    return source.read(most_bytes)
    return b""


def unpack(
    archive: Path, folder: Path, most_bytes: int = MOST_BYTES, most_entries: int = MOST_ENTRIES
) -> None:
    """Make `folder` hold the archive's content and nothing else, or leave it as it was."""
    draft = folder.with_name(f".{os.urandom(6).hex()}.unpacking")
    try:
        with _blaming(archive):
            draft.mkdir(parents=True)
            _write(archive, _entries(archive, most_bytes, most_entries), draft)
        if folder.exists():
            shutil.rmtree(folder)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _blaming(archive: Path) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise FileError(archive, f"cannot be unpacked: {error}. Unpack it yourself.") from error
    except FileExistsError as error:
        name = Path(error.filename2 or error.filename).name
        raise FileError(archive, f"holds two entries named '{name}'") from error
    except (*_DAMAGE, OSError) as error:
        if is_disk_full(error):
            raise
        if isinstance(error, OSError) and error.strerror:  # gzip and bz2 give none for damage
            raise FileError(archive, f"cannot be unpacked: {error.strerror}") from error
        raise FileError(archive, "is damaged, cut short, or no archive at all") from error


def _write(archive: Path, entries: Iterator[_Entry], root: Path) -> None:
    links = []
    for entry in entries:
        path = root / entry.name
        (path if entry.kind == "folder" else path.parent).mkdir(parents=True, exist_ok=True)
        if entry.kind == "link":
            links.append(entry)
        elif entry.kind == "hard link":
            path.hardlink_to(root / _inside(archive, entry.target))
        elif entry.kind == "file" and (source := entry.open()):
            with source, path.open("xb") as file:
                shutil.copyfileobj(source, file)
            if entry.mode & stat.S_IXUSR:
                path.chmod(path.stat().st_mode | stat.S_IXUSR)
    # Links come last, so that nothing is written through one.
    for entry in links:
        (root / entry.name).symlink_to(entry.target)
    for entry in links:
        if not Path(os.path.realpath(root / entry.name)).is_relative_to(root.resolve()):
            raise FileError(archive, f"the link '{entry.name}' points outside the archive")


def _entries(archive: Path, most_bytes: int, most_entries: int) -> Iterator[_Entry]:
    def within_limits(entries: Iterator[_Entry]) -> Iterator[_Entry]:
        total = 0
        for count, entry in enumerate(entries, 1):
            total += entry.size
            if total > most_bytes:
                raise FileError(archive, f"claims more than the limit of {most_bytes:,} bytes")
            if count > most_entries:
                raise FileError(archive, f"has more than the limit of {most_entries:,} entries")
            yield entry._replace(name=_inside(archive, entry.name))

    if archive.name.lower().endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            # Its index is at hand, so all is checked before anything is written.
            yield from list(within_limits(_zip_entries(archive, zipped)))
    else:
        with tarfile.open(archive, encoding="utf-8") as tar:
            yield from within_limits(_tar_entries(archive, tar))


def _inside(archive: Path, name: str) -> str:
    """An entry's path, with Windows's slashes and macOS's accents written the usual way."""
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    if ".." in parts or PureWindowsPath(name).root:
        raise FileError(archive, f"the entry '{name}' points outside the archive")
    return "/".join(part for part in parts if part not in ("", "."))


def _zip_entries(archive: Path, zipped: zipfile.ZipFile) -> Iterator[_Entry]:
    for info in zipped.infolist():
        if info.flag_bits & 0x1:
            raise FileError(archive, "is encrypted. Unpack it yourself, and give the folder.")
        name, mode = info.filename, info.external_attr >> 16
        if not info.flag_bits & 0x800:  # macOS and Info-ZIP write UTF-8 without this flag
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        entry = _Entry(name, "file", info.file_size, mode, "", partial(zipped.open, info))
        if name.endswith(("/", "\\")):
            entry = entry._replace(kind="folder")
        elif stat.S_ISLNK(mode):
            with zipped.open(info) as file:
                entry = entry._replace(kind="link", target=os.fsdecode(file.read(_LONGEST_LINK)))
        yield entry


def _tar_entries(archive: Path, tar: tarfile.TarFile) -> Iterator[_Entry]:
    for info in tar:
        opener = partial(tar.extractfile, info)
        entry = _Entry(info.name, "file", info.size, info.mode, info.linkname, opener)
        if info.isdir():
            entry = entry._replace(kind="folder")
        elif info.issym() or info.islnk():
            entry = entry._replace(kind="link" if info.issym() else "hard link")
        elif not info.isfile():
            raise FileError(archive, f"the entry '{info.name}' is a device or a pipe")
        yield entry
    # tarfile takes a broken header for the end, and stops short of gzip's checksum.
    padding = tar.fileobj.read(2**24) if tar.fileobj else b""
    if not padding or padding.strip(b"\0"):
        raise tarfile.ReadError("the mark of the end is missing")
