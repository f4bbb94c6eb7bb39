import socket
import sys

listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
first, _ = listener.accept()
first.sendall(first.makefile().readline().upper().encode())
listener.accept()[0].close()
