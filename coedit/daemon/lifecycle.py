"""Starting, running and stopping. The lock on `daemon.lock` is what makes a process the daemon."""

import fcntl
import gc
import logging
import logging.handlers
import os
import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from coedit.daemon.keeper import Keeper
from coedit.daemon.server import Server, in_place
from coedit.daemon.service import TICK_SECONDS, Service
from coedit.daemon.watcher import PULSE
from coedit.errors import CoeditError
from coedit.git.repo import Repo
from coedit.locations import Location
from coedit.store import secrets

_LONGEST_FOLDER = 60
"""A socket's whole address must fit in about 100 bytes."""


def _lock(location: Location, seconds: float) -> int | None:
    descriptor, deadline = os.open(location.file("daemon.lock"), os.O_RDWR | os.O_CREAT), time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.pwrite(descriptor, b"%10d\n" % os.getpid(), 0)
            return descriptor
        if time.monotonic() > deadline:
            return None
        time.sleep(0.02)


def _private_folder(location: Location) -> str:
    """A new folder that only the owner can enter. The one that a dead daemon left is cleared away."""
    with suppress(OSError):
        left = os.path.dirname(location.socket())
        if os.path.basename(left).startswith("coedit-"):
            shutil.rmtree(left)
    short = len(os.fsencode(os.path.realpath(tempfile.gettempdir()))) <= _LONGEST_FOLDER
    return os.path.realpath(tempfile.mkdtemp(prefix="coedit-", dir=None if short else "/tmp"))


def _publish(location: Location, address: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(location.file("socket"))
    os.symlink(address, location.file("socket"))


def _tick(service: Service, stopping: threading.Event) -> None:
    secrets.patterns()
    gc.freeze()
    gc.set_threshold(20_000)
    while not stopping.is_set():
        if (pause := service.pause()) < TICK_SECONDS:
            time.sleep(pause)
        elif service.stirred.wait(pause):
            service.stirred.clear()
            continue
        with suppress(Exception):  # It has been logged, and `status` shows it.
            service.tick()


def run(location: Location, ready: Callable[[], None], wait: float) -> bool:
    """Serve until told to stop, or until the repository is gone. False if another daemon has the lock."""
    umask = os.umask(0o077)
    os.environ.pop("GIT_CONFIG_PARAMETERS", None)  # The `git -c` of whichever command's hook started the daemon.
    Repo(location)
    with ExitStack() as stack:
        try:
            if _lock(location, wait) is None:
                return False
            os.chmod(location.store, 0o700)
            handler = logging.handlers.RotatingFileHandler(
                location.file("daemon.log"), maxBytes=1_000_000, backupCount=1, errors="replace"
            )
            logging.basicConfig(handlers=[handler], level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
            logging.raiseExceptions = False
            private = _private_folder(location)
            stack.callback(shutil.rmtree, private, ignore_errors=True)
            address, stopping = f"{private}/{location.socket_name}", threading.Event()
            service = Service(Keeper(location, private), address, umask)
            server = Server(address, service, stopping)
            _publish(location, address)
        except (OSError, sqlite3.Error) as error:
            raise CoeditError(
                f"The daemon cannot use its store, {location.store}: {error}. Check its disk and permissions."
            ) from None
        os.umask(umask)  # The store's folder is private, and notes must be as readable as git's other objects.
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: stopping.set())
        sys.setswitchinterval(0.001)
        ready()
        threading.Thread(target=server.serve_forever, args=[3600], daemon=True).start()
        threading.Thread(target=_tick, args=[service, stopping], daemon=True).start()
        while not stopping.wait(0.5) and in_place(service):
            PULSE.stalls()
        if in_place(service):
            os.unlink(location.file("socket"))
            with suppress(Exception), service.locked() as keeper:
                for tree in list(keeper.trees.values()):
                    tree.catch_up()
        with suppress(Exception), service.keeper.locked():
            service.keeper.store.db.commit()
            service.keeper.store.db.close()
            stack.close()
            os._exit(0)  # With the lock held, so that no other thread is left halfway.
    return True
