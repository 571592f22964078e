"""Serving a built site to this machine only."""

import threading
import webbrowser
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        # The browser must not show a page of an earlier build.
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader moved on while a file was being sent
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def loopback_server(folder: Path) -> ThreadingHTTPServer:
    """A server for `folder` on a free port of the loopback interface."""
    return ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))


def serve(folder: Path) -> None:
    """Open the site in the browser, and serve it until Ctrl-C."""
    with loopback_server(folder) as server, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}/index.html"
        print(f"The book is at {address} (Ctrl-C stops serving it).", flush=True)
        # Some browsers keep `open` waiting until they exit.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()
