"""A TCP relay on loopback: a plain proxy, whose line a test can freeze or cut."""

import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url):
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets, self._open, self._flowing = [], True, threading.Event()
        self._flowing.set()
        self.url = url.replace(f":{self._port}", f":{self._listener.getsockname()[1]}", 1)
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def frozen(self):
        """Connections stay up and nothing gets through, as with a suspended server."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    @contextmanager
    def cut(self):
        """Connections end, with whatever was on its way, and new ones are refused."""
        self._open = False
        self._hang_up()
        try:
            yield
        finally:
            self._open = True

    def close(self):
        self._listener.close()
        self._hang_up()

    def _hang_up(self):
        while self._sockets:
            with suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", self._port)) if self._open else None
                except OSError:
                    far = None
                if not far:
                    near.close()
                    continue
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pipe, args=ends, daemon=True).start()

    def _pipe(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(65536):
                self._flowing.wait()
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)
