"""A stand-in for the Hugging Face hub, on loopback.

from support.hub import hub  # noqa: F401

def test_something(hub):
    hub.add("owner/repository", "model.safetensors", path_or_bytes)
"""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

_COMMIT = "1" * 40


class Hub(ThreadingHTTPServer):
    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.cache = f"http://127.0.0.1:{self.server_port}", cache
        self.repositories, self.requests = {}, []
        self.refuses = False  # as a firewall's proxy would

    def add(self, repository, name, content):
        content = content.read_bytes() if isinstance(content, Path) else content
        self.repositories.setdefault(repository, {})[name] = content

    @property
    def environment(self):
        """The variables that send another process here."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HUB_CACHE": str(self.cache),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        status, headers, body = self._answer(path)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def _answer(self, path):
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)/(tree|resolve)/[^/]+/?(.*)", path)
        if self.server.refuses or not found:
            return 403, {}, b""
        repository, action, name = found.groups()
        files = self.server.repositories.get(repository)
        if files is None:
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        if action == "tree":
            listing = [{"type": "file", "path": each, "size": 0, "oid": ""} for each in files]
            return 200, {}, json.dumps(listing).encode()
        if name not in files:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        etag = hashlib.sha256(files[name]).hexdigest()
        return 200, {"X-Repo-Commit": _COMMIT, "ETag": f'"{etag}"'}, files[name]

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path_factory, monkeypatch):
    """An empty hub and cache, which this process and its children use in place of the real ones."""
    from huggingface_hub import close_session, constants

    with Hub(tmp_path_factory.mktemp("hub")) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        # The library reads its variables once, at import.
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(server.cache),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_OFFLINE": False,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        close_session()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
        close_session()
