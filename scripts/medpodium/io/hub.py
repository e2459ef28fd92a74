"""Weights from the Hugging Face hub, through its cache."""

import json
from collections.abc import Sequence
from pathlib import Path

import httpx
from huggingface_hub import HfApi, hf_hub_download, snapshot_download
from huggingface_hub.errors import (
    HFValidationError,
    LocalEntryNotFoundError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)

from medpodium.io.digests import digest_file
from medpodium.io.errors import InputError, some
from medpodium.io.folders import whole_file

_FAILURES = (OSError, httpx.HTTPError, HFValidationError)


def fetch_weights(
    repository: str, file_name: str | None = None, suffixes: Sequence[str] = (".safetensors",)
) -> Path:
    """A file of a repository. With no name, the one file with the earliest suffix that occurs.

    A cached file is taken as it is, so a later upload does not change a rerun.
    """
    try:
        name = file_name or _only_fit(repository, _listing(repository), suffixes)
        try:
            return Path(hf_hub_download(repository, name, local_files_only=True))
        except LocalEntryNotFoundError:
            return Path(hf_hub_download(repository, name))
    except _FAILURES as error:
        source = "/".join(filter(None, [repository, file_name]))
        raise InputError(
            f"The weights hf://{source} cannot be downloaded: {_advice(error, repository)} "
            "Or give the path of a copy in the config."
        ) from error


def note_fetched(weights: Path, note: Path) -> None:
    """Record which file of the hub's cache a run takes, with its revision and its digest."""
    at = max(n for n, part in enumerate(weights.parts) if part.startswith("models--"))
    folder, _, revision, *name = weights.parts[at:]
    source = f"hf://{'/'.join(folder.split('--')[1:])}@{revision}/{'/'.join(name)}"
    with whole_file(note) as draft:
        draft.write_text(json.dumps({"source": source, "digest": digest_file(weights)}))


def _listing(repository: str) -> list[str]:
    """The repository's files or, if the hub does not tell, those in the cache."""
    try:
        return HfApi().list_repo_files(repository)
    except _FAILURES as error:
        try:
            folder = Path(snapshot_download(repository, local_files_only=True))
        except LocalEntryNotFoundError:
            raise error from None
        return [path.relative_to(folder).as_posix() for path in folder.rglob("*")]


def _only_fit(repository: str, names: list[str], suffixes: Sequence[str]) -> str:
    for suffix in suffixes:
        fits = sorted(name for name in names if name.endswith(suffix))
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise InputError(
                f"hf://{repository} has several files of weights: {some(fits)}. "
                f"Name one, as in hf://{repository}/{fits[0]}."
            )
    raise InputError(
        f"hf://{repository} has no {' or '.join(suffixes)} file. "
        f"It holds: {some(sorted(names), 10) or 'nothing'}."
    )


def _advice(error: Exception, repository: str) -> str:
    if isinstance(error, RemoteEntryNotFoundError):
        return "the repository has no such file. Check its name."
    if isinstance(error, RepositoryNotFoundError | HFValidationError):
        return (
            "there is no such repository, or it is private or gated. Check its name, or accept "
            "its terms and set HF_TOKEN."
        )
    cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
    return (
        f"they are not in the cache, and the hub did not give them ({cause}). With no network "
        f"here, run `hf download {repository}` elsewhere, and point HF_HUB_CACHE at that cache."
    )
