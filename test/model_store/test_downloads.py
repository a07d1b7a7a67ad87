"""Downloads from a stand-in for the Hub, on this host."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

FILES = {"config.json": b"{}", "merges.txt": b"a b", "modeling.py": b"code"}
FETCH = """
from vfss_ros.model_store.sources import find_model
print(*sorted(path.name for path in find_model("owner/model").iterdir()))
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.stalls in self.path:
            self.rfile.read()  # until the client hangs up
            return
        listing = {"id": "owner/model", "siblings": [{"rfilename": name} for name in FILES]}
        body = FILES.get(self.path.rpartition("/")[2], json.dumps(listing).encode())
        self.send_response(403 if self.server.refuses in self.path else 200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "1" * 40)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET  # noqa: N815


@pytest.fixture
def fetch(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def run(stalls="nothing", refuses="nothing"):
            server.stalls, server.refuses = stalls, refuses
            variables = {
                "PYTHONPATH": os.pathsep.join(sys.path),
                "HOME": tmp_path,
                "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
                "HF_HUB_ETAG_TIMEOUT": "60" if stalls == "nothing" else "1",
            }
            command = [sys.executable, "-c", FETCH]
            return subprocess.run(
                command, env=variables, capture_output=True, text=True, check=False
            )

        yield run
        server.shutdown()


@pytest.mark.parametrize("stalls", ["/resolve/", "/api/"])
def test_a_hub_that_stops_answering_is_given_up(fetch, stalls):
    assert "could not be downloaded from huggingface.co (ReadTimeout)" in fetch(stalls).stderr


def test_an_interrupted_download_is_finished_the_next_time_and_brings_no_code(fetch):
    assert "could not be downloaded" in fetch(refuses="merges.txt").stderr
    assert fetch().stdout == "config.json merges.txt\n"
