import os
import socket
from types import SimpleNamespace

import pytest

from medpodium.config.download import Download
from medpodium.data.downloads import retries
from medpodium.data.downloads.stage import store_download
from medpodium.data.store import Store
from support.server import serving


@pytest.fixture
def host(tmp_path, monkeypatch):
    """The only server that can be reached, by a user who has no account anywhere."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    look_up, strays = socket.getaddrinfo, []
    with serving() as host:

        def only_the_host(name, port, *others, **options):
            if (name, port) != host.server_address:
                strays.append(name)
                raise AssertionError(f"{name} is not the test's server")
            return look_up(name, port, *others, **options)

        monkeypatch.setattr(socket, "getaddrinfo", only_the_host)
        yield host
    assert not strays


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which take no time."""
    waits = []
    monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache" / "set")


@pytest.fixture
def fetch(host, waits, store, tmp_path):
    def download(project="one", **source):
        return store_download(Download(**source), store, tmp_path / project / "download.json")

    return download
