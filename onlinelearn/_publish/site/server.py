"""Serving the book to this machine only, from the moment that its build begins."""

import json
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..._base.progress import reported_to
from ..reading.source import BookError

_PLAYGROUND, _STATUS = "/playground.html", "/build.json"
_POLL_SECONDS = 0.05  # for which Ctrl-C may have to wait


class BookServer(ThreadingHTTPServer):
    """Serves `folder` on a free port of the loopback interface, while it is entered."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))
        self.address = f"http://127.0.0.1:{self.server_port}/"
        # As waiting.js reads it. In any other state the waiting page stands in for the site.
        self.status: dict[str, Any] = {"state": "ready"}
        self.waiting_page = ""

    def __enter__(self) -> "BookServer":
        threading.Thread(target=self.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(SimpleHTTPRequestHandler):
    server: BookServer

    def do_GET(self) -> None:
        path, status = urlsplit(self.path).path, self.server.status
        if path == _STATUS:
            self._send(json.dumps(status), "application/json")
        elif status["state"] == "ready":
            super().do_GET()
        elif path == _PLAYGROUND:
            self._send(self.server.waiting_page, "text/html")
        else:
            self.send_response(HTTPStatus.TEMPORARY_REDIRECT)
            self.send_header("Location", _PLAYGROUND)
            self.end_headers()

    def _send(self, text: str, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def end_headers(self) -> None:
        # The browser must not show a page of an earlier build.
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader moved on while a file was being sent
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(folder: Path, build: Callable[[], None]) -> bool:
    """Call `build`, serve `folder` until Ctrl-C, and return whether the book was built.

    The browser opens when the first long step begins, or on the book if there is none.
    """
    with BookServer(folder) as server:
        address = f"{server.address}index.html"

        @cache
        def open_once() -> None:
            print(f"Opening {address} in your browser.", flush=True)
            # Some browsers keep `open` waiting until they exit.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

        def announce(state: str, **details: Any) -> None:
            if state != "ready" and not server.waiting_page:
                from .waiting import waiting_page  # takes seconds, which a built book is spared

                server.waiting_page = waiting_page()
            server.status = {"state": state, **details}
            open_once()

        try:
            with reported_to(lambda step, done: announce("building", step=step, done=done)):
                build()
        except BookError as problem:
            print(f"Error: {problem}", file=sys.stderr)
            announce("failed", problem=str(problem))
            print(f"The playground stays at {address} until Ctrl-C.", flush=True)
        else:
            announce("ready")
            print(f"The book is at {address} until Ctrl-C.", flush=True)
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(60)  # on Windows, Ctrl-C ends a sleep but not a wait for a lock
        return server.status["state"] == "ready"
