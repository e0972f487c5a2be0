"""A shell command in a process group of its own, with bounded output."""

import asyncio
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MAX_OUTPUT_BYTES = 30_000
_GRACE_SECONDS = 1.0


class Job:
    """Watched from threads, because a background job outlives the event loop of the run that began it."""

    def __init__(self, command: str, cwd: Path) -> None:
        self._process = subprocess.Popen(
            ["bash", "-c", command], cwd=cwd, start_new_session=True, bufsize=0,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        self._output, self._dropped, self._lock = bytearray(), 0, threading.Lock()
        self._ended = threading.Event()
        self._reporter: threading.Thread | None = None
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while chunk := pipe.read(1 << 16):
                with self._lock:
                    self._output += chunk
                    excess = max(len(self._output) - MAX_OUTPUT_BYTES, 0)
                    del self._output[MAX_OUTPUT_BYTES // 2 : MAX_OUTPUT_BYTES // 2 + excess]
                    self._dropped += excess

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def _watch(self) -> None:
        self._process.wait()
        # Whatever the command left running would write outside any window, and pass for the human.
        self._signal(signal.SIGTERM)
        self._reader.join(_GRACE_SECONDS)
        self._signal(signal.SIGKILL)
        self._ended.set()

    @property
    def status(self) -> int | None:
        return self._process.returncode if self._ended.is_set() else None

    def when_ended(self, report: Callable[[], object]) -> None:
        def wait() -> None:
            self._ended.wait()
            report()

        self._reporter = threading.Thread(target=wait, daemon=True)
        self._reporter.start()

    async def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.status is None and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    def stop(self) -> None:
        """End the whole group. Returns once it has ended and that has been reported."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            if not self._ended.is_set():
                self._signal(number)
                self._ended.wait(2 * _GRACE_SECONDS)
        if self._reporter and self._ended.is_set():
            self._reporter.join()

    def take_output(self) -> str:
        """What has been printed since the last call: its start and its end, if it is long."""
        with self._lock:
            output, dropped, self._output, self._dropped = self._output, self._dropped, bytearray(), 0
        if dropped:
            output[MAX_OUTPUT_BYTES // 2 : MAX_OUTPUT_BYTES // 2] = f"\n[{dropped:,} bytes left out]\n".encode()
        return output.decode(errors="replace")
