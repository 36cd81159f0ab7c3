"""A webhook on loopback: webhook.py FOLDER [PEM]. It prints its port, and ends with its reader.

FOLDER/mood says what it does with a message: "accept", "stall" (until that changes), "hang up",
"refuse ASSET", or an HTTP status. It appends each message that it accepts to FOLDER/received.
"""

import json
import select
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

folder = Path(sys.argv[1])


def mood() -> str:
    return (folder / "mood").read_text().strip()


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if mood() == "stall":
            (folder / "stalling").touch()
        while mood() == "stall":
            time.sleep(0.01)
        if mood() == "hang up" or select.select([self.connection], [], [], 0)[0]:
            return  # or the client has
        status = int(mood()) if mood().isdigit() else 200
        if mood() == f"refuse {json.loads(body)['asset']}":
            status = 400
        if self.headers["Content-Type"] != "application/json":
            status = 415
        if status == 200:
            with (folder / "received").open("ab") as received:
                received.write(body)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(f"You asked for {self.path}".encode())

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Webhook)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
reader = select.poll()
reader.register(sys.stdout, select.POLLERR)
reader.poll()
