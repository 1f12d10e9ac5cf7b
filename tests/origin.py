"""A web server on loopback whose answers a test sets."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(self)
        self.server.paths.append(self.path)
        answer = self.server.routes.get(self.path, (404, {}, b""))
        with suppress(OSError):
            if callable(answer):
                self.close_connection = True
                return answer(self)
            status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        return None

    def log_message(self, *_):
        pass


class Origin(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.routes, self.requests, self.paths = {"/held": self._held}, [], []
        self.release = threading.Event()

    def publish(self, folder, query=""):
        """Serve each file under `folder`, to a request that has this query."""
        files = (path for path in folder.rglob("*") if path.is_file())
        self.routes |= {f"/{path.relative_to(folder)}{query}": path.read_bytes() for path in files}

    def _held(self, handler):
        """Answer with a form, but only once the test sets `release`."""
        self.release.wait(30)
        handler.wfile.write(b'HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{"kind": "form", "name": "held"}')

    def handle_error(self, *_):
        pass


def redirect(location):
    return 302, {"Location": location}, b""
