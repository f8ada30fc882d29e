"""Build the playground, and serve it to this computer alone. docs/playground.md is its manual.

The first run needs npm and pip, to fetch Pyodide and numpy. Later runs need no network.
"""

import argparse
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from assemble import assemble

LOOPBACK = "127.0.0.1"


class Handler(SimpleHTTPRequestHandler):
    """Serves a folder's files, quietly."""

    # Browsers refuse these under any other type, and some systems' own tables have them wrong.
    extensions_map = {".js": "text/javascript", ".wasm": "application/wasm"}  # noqa: RUF012

    def end_headers(self) -> None:
        # Without this, a browser might show the last build's files.
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def server_for(folder: Path, port: int) -> ThreadingHTTPServer:
    """A server of the folder that has not started yet. Port 0 is any free one."""
    try:
        return ThreadingHTTPServer((LOOPBACK, port), partial(Handler, directory=str(folder)))
    except (OSError, OverflowError) as error:
        raise OSError(f"cannot use port {port} ({error}); choose another with --port") from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("out/playground"), help="(default: out/playground)"
    )
    parser.add_argument("--port", type=int, default=8000, help="(default: 8000)")
    parser.add_argument("--build-only", action="store_true", help="do not serve the folder")
    options = parser.parse_args()

    print(f"Building {options.out} ...", flush=True)
    assemble(options.out)
    if options.build_only:
        print("Done. Any web server can serve that folder.")
        return
    with server_for(options.out, options.port) as server:
        print(f"Open http://{LOOPBACK}:{server.server_port}/  (Ctrl-C stops it)", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("\nStopped.")
    except OSError as error:
        sys.exit(f"error: {error}")
