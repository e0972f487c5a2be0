"""Reports buffers to the daemon, in order and from a thread of its own, so that the editor never waits for a report."""

import os
import threading
import time
from contextlib import suppress

from coedit import api
from coedit.errors import CoeditError

SAVE_SECONDS = 0.25
_BACKLOG = 16


class Sensor:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: list[tuple[str, str | None]] = []
        """Paths and their buffers. The first stays here while it is being sent."""
        self._since = 0.0
        threading.Thread(target=self._run, daemon=True).start()

    def report(self, path: str, text: str | None) -> None:
        """`text` is None once the buffer is closed."""
        with self._changed:
            if not self._queue:
                self._since = time.monotonic()
            # Each report is sent if there is time: many keystrokes in one would look like a paste.
            if len(self._queue) >= _BACKLOG and text is not None:
                self._queue[1:] = [report for report in self._queue[1:] if report[0] != path]
            self._queue.append((path, text))
            self._changed.notify_all()

    def flush(self) -> None:
        """Wait until the daemon has every report: briefly, and not at all if it has stopped answering."""
        with self._changed:
            if time.monotonic() - self._since < 4 * SAVE_SECONDS:
                self._changed.wait_for(lambda: not self._queue, SAVE_SECONDS)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                path, text = self._queue[0]
            event = {"event": "editor", "cwd": os.path.dirname(path), "path": path, "text": text, "pid": os.getpid()}
            began = time.monotonic()
            with suppress(CoeditError, OSError):
                api.send_event(event)
            with self._changed:
                del self._queue[0]
                self._since = began
                self._changed.notify_all()
