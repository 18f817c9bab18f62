import base64
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def git_server(monkeypatch):
    """Serves a repository on loopback to those who know the password; returns its address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def serve(repository, credentials, bytes_per_second=10**9):
        expected = f"Basic {base64.b64encode(credentials.encode()).decode()}"

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if self.headers["Authorization"] != expected:
                    self.send_response(401)
                    self.send_header("WWW-Authenticate", "Basic")
                    self.end_headers()
                    return
                path, _, query = self.path.partition("?")
                request = {
                    "PATH": os.environ["PATH"],
                    "GIT_PROJECT_ROOT": str(repository.path.parent),
                    "GIT_HTTP_EXPORT_ALL": "1",
                    "PATH_INFO": path,
                    "QUERY_STRING": query,
                    "REQUEST_METHOD": self.command,
                    "CONTENT_TYPE": self.headers["Content-Type"] or "",
                }
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                backend = ["git", "http-backend"]
                reply = subprocess.run(backend, input=body, env=request, capture_output=True)
                answer = b"HTTP/1.0 200 OK\r\n" + reply.stdout
                for start in range(0, len(answer), 20_000):
                    chunk = answer[start : start + 20_000]
                    self.wfile.write(chunk)
                    time.sleep(len(chunk) / bytes_per_second)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.05,), daemon=True).start()
        return f"127.0.0.1:{servers[-1].server_port}/{repository.path.name}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()
