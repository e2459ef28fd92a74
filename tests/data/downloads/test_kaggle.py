"""The real kagglehub, against a stand-in that answers as its source expects."""

import os
import random
import shutil

import pytest

from medpodium.io.errors import InputError
from support.archives import content, pack

pytestmark = pytest.mark.slow

API = "/v1/datasets.DatasetApiService"
# kagglehub writes a megabyte at a time, so only a larger file can be resumed.
FILES = {"set/a.bin": random.Random(0).randbytes(3 * 2**20)}
TOKEN = "KGAT_s3cret"


@pytest.fixture(autouse=True)
def _kaggle(host, tmp_path, monkeypatch):
    from kagglesdk import kaggle_env

    monkeypatch.setitem(kaggle_env._env_to_endpoint, kaggle_env.KaggleEnv.PROD, host.url)
    monkeypatch.setattr("kagglehub.config.DEFAULT_KAGGLE_CREDENTIALS_FOLDER", str(tmp_path))
    os.environ["KAGGLE_API_TOKEN"] = TOKEN
    host.files["/3.zip"] = pack(tmp_path / "3.zip", FILES).read_bytes()
    host.files["/4.zip"] = pack(tmp_path / "4.zip", {"new": b""}).read_bytes()
    host.api[f"{API}/GetDataset"] = lambda seen: {"currentVersionNumber": 3}
    host.api[f"{API}/DownloadDataset"] = lambda seen: (
        f"{host.url}/{seen.body['datasetVersionNumber']}.zip?signature=s3cret"
    )


def test_a_broken_download_is_resumed_and_its_version_kept_to(fetch, host, store, capfd):
    host.faults[f"{API}/GetDataset"], host.faults["/3.zip"] = [429], [503, "drop"]
    record = fetch(kaggle="owner/name")
    assert (record["version"], content(store.files)) == (3, FILES)
    assert host.seen[1].body == {"ownerSlug": "owner", "datasetSlug": "name"}
    assert host.seen[1].headers["Authorization"] == f"Bearer {TOKEN}"
    assert host.ranges("/3.zip")[-1].startswith("bytes=1")
    shown = capfd.readouterr()
    assert "100%" in shown.err
    assert "s3cret" not in f"{shown}{record}"
    shutil.rmtree(store.folder)
    host.api[f"{API}/GetDataset"] = lambda seen: {"currentVersionNumber": 4}
    assert fetch(kaggle="owner/name") == record


def test_a_version_can_be_pinned_and_needs_no_account(fetch, store):
    del os.environ["KAGGLE_API_TOKEN"]
    assert fetch(kaggle="owner/name", version=4)["version"] == 4
    assert content(store.files) == {"new": b""}


def test_a_corrupt_transfer_is_tried_again(fetch, host, store, waits):
    host.faults["/4.zip"] = ["corrupt"]
    fetch(kaggle="owner/name", version=4)
    assert (content(store.files), waits) == ({"new": b""}, [2])


def test_a_web_page_is_refused_and_not_kept(fetch, host, store):
    host.faults["/3.zip"] = ["page"]
    with pytest.raises(InputError, match="sent no archive"):
        fetch(kaggle="owner/name")
    assert not store.folder.exists()
    fetch(kaggle="owner/name")
    assert content(store.files) == FILES


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_says_how_to_get_access(fetch, host, status):
    host.faults[f"{API}/DownloadDataset"] = [status]
    with pytest.raises(InputError, match=r"Register at https://www.kaggle.com.*KAGGLE_API_TOKEN"):
        fetch(kaggle="owner/name")


def test_a_token_that_was_pasted_badly_is_not_shown(fetch):
    os.environ["KAGGLE_API_TOKEN"] = "KGAT_s3cret\nmore-s3cret"
    with pytest.raises(InputError, match="Invalid header") as error:
        fetch(kaggle="owner/name")
    assert "s3cret" not in str(error.value)
