"""Runs a stdio server, and ends its process group when the server exits or the app is gone, even by `kill -9`.

Usage: python keeper.py APP_PID COMMAND [ARGUMENT...], as the leader of a new group. Windows has job objects instead.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path


def keep(app: int, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # The signal is for the server; this process must outlive it.
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"{Path(command[0]).name} could not be started: {error.strerror}.")
    os.close(0)  # The pipes must close when the server closes them.
    os.close(1)
    waiter = threading.Thread(target=server.wait)
    waiter.start()
    while waiter.is_alive() and os.getppid() == app:
        waiter.join(0.25)
    waiter.join(0.5)  # Most servers exit by themselves at the end of their input.
    os.killpg(os.getpid(), signal.SIGTERM)
    waiter.join(1)
    time.sleep(0.1)  # Give the server's own children time to exit.
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
