"""Sends each word on a connection of its own, and prints the answers."""

import socket
import sys
import time


def connect(port: int) -> socket.socket:
    """Waits for as long as the case's limits allow, since the server may be slow to start."""
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port))
        except ConnectionRefusedError:
            time.sleep(0.05)


for word in sys.argv[2:]:
    with connect(int(sys.argv[1])) as connection:
        connection.sendall(word.encode() + b"\n")
        print(connection.makefile().readline(), end="", flush=True)
