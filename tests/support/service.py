"""A service on this machine's loopback, and a test that uses it."""

import socketserver
import threading
from contextlib import contextmanager

CLIENT = """import socket

def ask(words=b"ping"):
    with socket.create_connection(("localhost", {port}), 5) as connection:
        connection.sendall(words)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()
"""


class _Shout(socketserver.StreamRequestHandler):
    def handle(self):
        if words := self.rfile.read():
            self.server.heard.append(words)
            self.wfile.write(words.upper())


@contextmanager
def listening():
    """It answers in capitals. `heard` has what it was sent, and `client` is the source of a module that asks it."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Shout) as server:
        server.heard = []
        server.port = server.server_address[1]
        server.client = CLIENT.format(port=server.port)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
