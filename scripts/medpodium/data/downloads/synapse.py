"""A file on Synapse, with the user's token. synapseclient resumes, and checks Synapse's MD5."""

from pathlib import Path

from synapseclient import Synapse, client
from synapseclient.core import exceptions
from synapseclient.core.download import download_functions
from synapseclient.models import File

from medpodium.config.download import Download
from medpodium.data.downloads.retries import retried
from medpodium.io.errors import InputError

_REFUSALS = (
    exceptions.SynapseAuthenticationError,
    exceptions.SynapseAuthorizationError,
    exceptions.SynapseUnmetAccessRestrictions,
)


def fetch_entity(download: Download, version: int | None, folder: Path) -> tuple[Path, int]:
    """The file, which lies in `folder`, and its version."""
    page = download.page or f"https://www.synapse.org/Synapse:{download.synapse}"
    account = (
        f"Register and ask for access at {page}. Then make a personal access token that may view "
        "and download, and set the variable SYNAPSE_AUTH_TOKEN to it."
    )
    refusal = InputError(f"{download.source} needs an account that has access. {account}")
    # The client's own retries would go on for half an hour without a word.
    client.STANDARD_RETRY_PARAMS["retries"] = 0
    client.STANDARD_RETRY_ASYNC_PARAMS["retry_max_wait_before_failure"] = 0
    download_functions.STANDARD_RETRY_PARAMS["retries"] = 0

    def attempt() -> File:
        wanted = File(
            id=download.synapse,
            version_number=version,
            path=str(folder),
            if_collision="overwrite.local",
        )
        try:
            return wanted.get(synapse_client=_signed_in(folder))
        except _REFUSALS:
            raise refusal from None

    file = retried(attempt, download.source, folder, account)
    if not Path(file.path or folder).is_file():  # it only warns those who may look but not take
        raise refusal
    return Path(file.path or folder), file.version_number or 1


def _signed_in(folder: Path) -> Synapse:
    synapse = Synapse(
        skip_checks=True,  # asks no other host for a newer client
        debug=False,  # would log signed addresses
        silent=False,  # shows progress also where there is no terminal
        configPath=str(Path.home() / ".synapseConfig"),
        cache_root_dir=str(folder / ".synapse"),
    )
    synapse.multi_threaded = False  # only one stream resumes
    synapse.login(silent=True)
    return synapse
