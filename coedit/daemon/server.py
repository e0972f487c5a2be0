"""The Unix socket: one JSON line in, one out, and a thread for each connection."""

import json
import logging
import select
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from coedit import client
from coedit.daemon.service import HungUp, Service
from coedit.errors import CoeditError

_IDLE_SECONDS = 600

log = logging.getLogger(__name__)


def in_place(service: Service) -> bool:
    """False once the repository has been moved or deleted, or coedit uninstalled."""
    try:
        return service.keeper.location.socket() == service.socket and service.keeper.location.installed
    except OSError:
        return False


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, address: str, service: Service, stopping: threading.Event) -> None:
        self.service, self.stopping, self.build = service, stopping, client.build()
        super().__init__(address, Handler)


class Handler(socketserver.StreamRequestHandler):
    server: Server
    timeout = _IDLE_SECONDS

    def _gone(self) -> bool:
        poll = select.poll()
        poll.register(self.connection, select.POLLHUP)
        return any(events & select.POLLHUP for _, events in poll.poll(0))

    def _answer(self, line: bytes) -> dict[str, Any] | None:
        """None hangs up, so that the client starts a daemon of its own and asks again."""
        if len(line) > client.MAX_EVENT_BYTES:
            raise CoeditError(f"The event is over the limit of {client.MAX_EVENT_BYTES // 1_000_000} MB.")
        request = None
        with suppress(ValueError, RecursionError):
            request = json.loads(line)
        if not isinstance(request, dict):
            raise CoeditError("Invalid event: expected one JSON object, in UTF-8, on one line.")
        if request.get("build", []) > self.server.build or not in_place(self.server.service):
            self.server.stopping.set()
        if request.get("op") == "stop":
            self.server.stopping.set()
            return {}
        if self.server.stopping.is_set():
            return None
        if "op" not in request:
            try:
                return asdict(self.server.service.event(request, self._gone))
            except HungUp:
                self.server.service.late(request)
                return None
        return self.server.service.handle(request, self._gone)

    def handle(self) -> None:
        with suppress(OSError):
            while line := self.rfile.readline(client.MAX_EVENT_BYTES + 1):
                try:
                    reply = self._answer(line)
                except CoeditError as error:
                    reply = {"error": str(error)}
                except Exception as error:
                    log.exception("A request failed")
                    reply = {"error": f"The daemon failed: {error}. Run: coedit doctor"}
                if reply is None:
                    return
                self.wfile.write(json.dumps(reply, default=vars).encode() + b"\n")
                self.server.service.stirred.set()
                if len(line) > client.MAX_EVENT_BYTES:
                    self.connection.shutdown(socket.SHUT_WR)
                    return
