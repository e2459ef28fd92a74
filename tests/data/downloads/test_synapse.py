"""The real synapseclient, against a stand-in that answers as its source expects."""

import hashlib
import os
import random
import shutil

import pytest

from medpodium.io.errors import InputError
from support.archives import content, pack

pytestmark = pytest.mark.slow

FILES = {"set/a.bin": random.Random(0).randbytes(9 * 2**20)}  # over the client's size of a part
LATEST, SECOND = "/repo/entity/syn12/bundle2", "/repo/entity/syn12/version/2/bundle2"
HOW = "ask for access at the page. .* SYNAPSE_AUTH_TOKEN"


@pytest.fixture(autouse=True)
def bundle(host, tmp_path):
    points = ("repo", "auth", "fileHandle", "portal")
    lines = [f"{point}Endpoint={host.url}/{point}" for point in points]
    (tmp_path / ".synapseConfig").write_text("\n".join(["[endpoints]", *lines]))
    os.environ["SYNAPSE_AUTH_TOKEN"] = "s3cret"
    archive = host.files["/set.zip"] = pack(tmp_path / "set.zip", FILES).read_bytes()
    handle = {
        "id": "7",
        "concreteType": "org.sagebionetworks.repo.model.file.S3FileHandle",
        "fileName": "set.zip",
        "contentSize": len(archive),
        "contentMd5": hashlib.md5(archive).hexdigest(),
    }
    entity = {
        "id": "syn12",
        "name": "set.zip",
        "concreteType": "org.sagebionetworks.repo.model.FileEntity",
        "dataFileHandleId": "7",
        "versionNumber": 2,
    }
    bundle = {"entity": entity, "fileHandles": [handle], "annotations": {"annotations": {}}}
    signed = {"fileHandle": handle, "preSignedURL": f"{host.url}/set.zip?signature=s3cret"}
    host.api["/repo/userProfile"] = lambda seen: {"userName": "someone", "ownerId": "1"}
    host.api[LATEST] = host.api[SECOND] = lambda seen: bundle
    host.api["/fileHandle/fileHandle/batch"] = lambda seen: {"requestedFiles": [signed]}
    return bundle


def test_a_broken_download_is_resumed_and_its_version_kept_to(fetch, host, store, capfd):
    host.faults |= {"/repo/userProfile": [503], LATEST: [429], "/set.zip": [503, "drop"]}
    record = fetch(synapse="syn12")
    assert (record["version"], content(store.files)) == (2, FILES)
    assert host.seen[0].headers["Authorization"] == "Bearer s3cret"
    assert host.ranges("/set.zip")[-1].startswith("bytes=4")
    shown = capfd.readouterr()
    assert "Downloading files" in shown.err
    assert "s3cret" not in f"{shown}{record}"
    shutil.rmtree(store.folder)
    del host.api[LATEST]
    assert fetch(synapse="syn12") == record


def test_without_a_token_nothing_is_asked(fetch, host):
    del os.environ["SYNAPSE_AUTH_TOKEN"]
    with pytest.raises(InputError, match=HOW):
        fetch(synapse="syn12", page="the page")
    assert not host.seen


@pytest.mark.parametrize("lack", ["token", "sight", "terms", "download"])
def test_a_refusal_says_how_to_get_access(fetch, host, bundle, store, lack):
    host.faults |= {"token": {"/repo/userProfile": [401]}, "sight": {LATEST: [403]}}.get(lack, {})
    bundle["restrictionInformation"] = {"hasUnmetAccessRequirement": lack == "terms"}
    bundle["fileHandles"] *= lack != "download"
    with pytest.raises(InputError, match=HOW):
        fetch(synapse="syn12", page="the page")
    assert not store.folder.exists()


def test_a_busy_service_is_given_up_on(fetch, host, waits):
    host.faults[LATEST] = [503] * 7
    with pytest.raises(InputError, match="in 6 attempts: the server answered 503"):
        fetch(synapse="syn12")
    assert (waits, host.faults[LATEST]) == ([2, 5, 15, 30, 60], [503])


def test_a_web_page_fails_the_checksum(fetch, host, store):
    host.faults["/set.zip"] = ["page"] * 100
    with pytest.raises(InputError, match="does not match expected MD5"):
        fetch(synapse="syn12")
    assert not list(store.folder.parent.rglob("set.zip"))
