"""Serves the page of a story that is still being written. Nothing in a request changes anything."""

import ipaddress
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol
from urllib.parse import parse_qs, urlsplit

from fairx_allocation.report.page import as_json, fleet_page
from fairx_allocation.report.story import Story

LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")


class Source(Protocol):
    story: Story
    lock: threading.Lock


class Server(ThreadingHTTPServer):
    def __init__(self, host: str, port: int, source: Source) -> None:
        super().__init__((host, port), Handler)
        self.source, self.names = source, (*LOCAL_NAMES, host)
        self.local = ipaddress.ip_address(self.socket.getsockname()[0]).is_loopback


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        with suppress(ConnectionError):  # the browser has left
            try:
                self._answer()
            except (KeyError, ValueError):
                self.send_error(HTTPStatus.BAD_REQUEST)

    def _answer(self) -> None:
        address, source = urlsplit(self.path), self.server.source
        # Or a web site could read the fleet, by pointing its own name at this machine.
        named = urlsplit(f"//{self.headers['Host']}").hostname
        if self.server.local and named not in self.server.names:
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page as localhost")
        elif address.path == "/":
            with source.lock:
                page = fleet_page(source.story)
            self._send("text/html", page)
        elif address.path == "/changes":
            since = float(parse_qs(address.query)["since"][0])
            with source.lock:
                changes = as_json(source.story.document(since))
            self._send("application/json", changes)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, kind: str, text: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: Any) -> None:
        """The page asks every second."""


@contextmanager
def serving(server: Server) -> Iterator[None]:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
