"""Files on a web server such as Zenodo. pooch verifies them, and the downloader here resumes."""

import shutil
from functools import partial
from http import HTTPStatus
from http.client import HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

import pooch
from tqdm import tqdm

from medpodium.config.download import WebFile
from medpodium.data.downloads.retries import retried
from medpodium.io.archives import MOST_BYTES
from medpodium.io.errors import InputError

_SILENCE_SECONDS = 60


def fetch_file(file: WebFile, folder: Path, page: str) -> Path:
    """Download a file into `folder`, going on from any part of it that lies there."""
    account = f"Get the data by hand{f' from {page}' if page else ''}, and give it as 'data'."

    def downloader(url: str, output: str, _: object) -> None:
        part = folder / f"{file.name}.part"
        retried(partial(_go_on, file, part), file.public_url, folder, account)
        part.replace(output)

    pooch.get_logger().setLevel("WARNING")  # its advice is for programmers
    try:
        path = pooch.retrieve(
            file.public_url, file.checksum, fname=file.name, path=folder, downloader=downloader
        )
    except ValueError as error:
        raise InputError(
            f"{file.public_url} does not have the checksum {file.checksum}, so it was deleted. "
            "Run again. If that fails too, the source has changed."
        ) from error
    return Path(path)


def _go_on(file: WebFile, part: Path) -> None:
    """Add the rest of the file to `part`."""
    edition = part.with_suffix(".edition")  # how the server named the content that `part` begins
    with _request(file, part, edition) as response:
        have = part.stat().st_size if response.status == HTTPStatus.PARTIAL_CONTENT else 0
        total = None if response.length is None else have + response.length
        _require_fit(file, response, part.parent)
        headers = response.headers
        tag = headers.get("ETag", "")
        with (
            part.open("ab" if have else "wb") as output,
            tqdm(desc=file.name, total=total, initial=have, unit="B", unit_scale=True) as bar,
        ):
            if not have:  # a weak tag cannot vouch for a range
                edition.write_text(tag if tag.startswith('"') else headers.get("Last-Modified", ""))
            while chunk := response.read1(2**20):
                bar.update(output.write(chunk))
    if total and part.stat().st_size < total:
        raise ConnectionError("the connection was dropped")


def _request(file: WebFile, part: Path, edition: Path) -> HTTPResponse:
    """Ask for the rest, provided that a join of two editions would not go unseen."""
    headers = {"User-Agent": "medpodium"}
    known = edition.read_text() if edition.exists() else ""
    if part.exists() and (known or file.checksum or file.name.lower().endswith(".zip")):
        headers["Range"] = f"bytes={part.stat().st_size}-"
        headers |= {"If-Range": known} if known else {}
    address = quote(file.url, safe="%/:?&=#+,;@[]")
    try:
        return urlopen(Request(address, headers=headers), timeout=_SILENCE_SECONDS)
    except HTTPError as error:
        error.close()
        if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or "Range" not in headers:
            raise
    part.unlink()
    return _request(file, part, edition)


def _require_fit(file: WebFile, response: HTTPResponse, folder: Path) -> None:
    size, free = response.length or 0, shutil.disk_usage(folder).free
    if response.headers.get_content_type() == "text/html":
        cause = "is a web page, and not the file. It may have moved, or need an account."
    elif size > MOST_BYTES:
        cause = f"claims {size:,} bytes, more than the limit of {MOST_BYTES:,}."
    elif size > free:
        cause = f"needs {size:,} bytes, and {folder} has room for {free:,}."
    else:
        return
    raise InputError(f"{file.public_url} {cause}")
