"""A data set on Kaggle. kagglehub resumes, checks the storage's MD5, and unpacks."""

import os
import shutil
from pathlib import Path
from zipfile import BadZipFile

import kagglehub
from kagglehub.exceptions import DataCorruptionError

from medpodium.config.download import Download
from medpodium.data.downloads.retries import retried
from medpodium.io.errors import InputError

_ACCOUNT = (
    "Register at https://www.kaggle.com, make a token at https://www.kaggle.com/settings, and set "
    "the variable KAGGLE_API_TOKEN to it."
)


def fetch_dataset(download: Download, version: int | None, folder: Path) -> tuple[Path, int]:
    """The folder of the data set's files, which lies below `folder`, and their version."""
    handle = f"{download.kaggle}/versions/{version}" if version else f"{download.kaggle}"
    # With `output_dir` it would not resume. In notebooks it would mount a folder of its own.
    os.environ.update(
        KAGGLEHUB_CACHE=str(folder), DISABLE_KAGGLE_CACHE="1", DISABLE_COLAB_CACHE="1"
    )

    def attempt() -> Path:
        try:
            return Path(kagglehub.dataset_download(handle))
        except DataCorruptionError:
            raise ConnectionError("what arrived does not have its checksum") from None
        except (ValueError, BadZipFile) as error:
            if not any(folder.rglob("*.archive")):
                raise
            shutil.rmtree(folder)  # or the next run would take it for complete
            raise InputError(f"{download.source} sent no archive, or a damaged one.") from error

    files = retried(attempt, download.source, folder, _ACCOUNT)
    return files, int(files.name)
