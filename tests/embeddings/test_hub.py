"""What is sent to the hub, as a server on loopback sees it."""

import http.server
import os
import subprocess
import sys
import threading

from jaxsocial.embeddings.hub import REVISIONS
from jaxsocial.estimators import text_encoders

PINNED = "intfloat/e5-small-v2"


def test_every_default_encoder_is_pinned():
    assert {*text_encoders._ENGLISH, *text_encoders._MULTILINGUAL} == REVISIONS.keys()


def test_the_token_goes_out_only_for_a_model_that_refuses_without_it(tmp_path):
    seen = set()

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            has_token = "Authorization" in self.headers
            seen.add((self.path.removesuffix("/config.json"), has_token))
            self.send_response(401 if "private" in self.path and not has_token else 200)
            for name, value in {
                "ETag": "e",
                "X-Repo-Commit": "1" * 40,
                "Content-Length": 2,
            }.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{}")

        def log_message(self, *_):
            pass

    names = PINNED, "a/public", "a/private"
    program = (
        f"from jaxsocial.embeddings.hub import *\nfor n in {names}: hub_file(n, 'config.json')"
    )
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_TOKEN": "made-up"}
        own |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
        subprocess.run([sys.executable, "-c", program], env=os.environ | own, check=True)
        hub.shutdown()
    assert {(path, has_token) for path, has_token in seen if "/resolve/" in path or has_token} == {
        (f"/{PINNED}/resolve/{REVISIONS[PINNED]}", False),
        ("/a/public/resolve/main", False),
        ("/a/private/resolve/main", False),
        ("/a/private/resolve/main", True),
    }
