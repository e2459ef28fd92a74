"""A data host on loopback, which fails on request."""

import base64
import hashlib
import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


class Host(ThreadingHTTPServer):
    """`files` and `api` are by path. `faults` holds what goes wrong in a path's next requests:

    a status, or `drop` (half of what is left), `page`, `huge`, `no ranges` or `corrupt`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.api, self.faults, self.seen = {}, {}, defaultdict(list), []
        self.tags = True

    def ranges(self, path):
        return [each.headers.get("Range") for each in self.seen if each.path == path]

    def handle_error(self, request, client_address):
        """A client may hang up once it has seen the headers."""


@contextmanager
def serving():
    with Host() as host:
        threading.Thread(target=host.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server, unquote(self.path.partition("?")[0])
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(path, dict(self.headers), json.loads(body or "{}"))
        host.seen.append(seen)
        fault = host.faults[path].pop(0) if host.faults[path] else None
        if isinstance(fault, int):
            self._send(fault, b"No.", {"Retry-After": "7"} if fault == 429 else {})
        elif fault == "page":
            self._send(200, b"<html>Sign in</html>", {"Content-Type": "text/html; charset=utf-8"})
        elif fault == "huge":
            self._send(200, b"", {"Content-Length": 10**15})
        elif path in host.api:
            self._answer(host.api[path](seen))
        elif path in host.files:
            self._file(host.files[path], fault)
        else:
            self._send(404, b"Not here.", {})

    def do_POST(self):
        self.do_GET()

    def _answer(self, answer):
        """An address is a redirection, and anything else is JSON."""
        if isinstance(answer, str):
            self._send(302, b"", {"Location": answer})
        else:
            self._send(200, json.dumps(answer).encode(), {"Content-Type": "application/json"})

    def _file(self, content, fault):
        md5 = hashlib.md5(content)
        tag, size = f'"{md5.hexdigest()}"', len(content)
        headers = {"Accept-Ranges": "bytes", "Content-Type": "application/octet-stream"}
        headers["x-goog-hash"] = f"md5={base64.b64encode(md5.digest()).decode()}"
        headers |= {"ETag": tag} if self.server.tags else {}
        status, asked = 200, self.headers.get("Range")
        if asked and fault != "no ranges" and self.headers.get("If-Range", tag) == tag:
            start = int(asked.removeprefix("bytes=").removesuffix("-"))
            status, content = 206 if start < size else 416, content[start:]
            headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        headers["Content-Length"] = len(content)
        spoilt = {"drop": content[: len(content) // 2], "corrupt": content[::-1]}
        self._send(status, spoilt.get(fault, content), headers)

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
