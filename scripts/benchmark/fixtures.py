"""Generated repositories, and ways to time things."""

import json
import socket
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

from coedit.attribution.marks import Author
from coedit.history import note
from coedit.locations import shipped
from coedit.results import Agent, Origin
from tests.world import code

BARE_PYTHON = (sys.executable, "-I", "-S", "-c", "pass")
HOOK = (sys.executable, "-I", "-S", shipped("client.py"))


def timed(action, *arguments, **options):
    """Milliseconds."""
    began = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - began) * 1000


def process(repo, *argv, stdin=b"", env=None, timeout=None):
    done = subprocess.run(argv, cwd=repo.root, input=stdin, env=env, timeout=timeout, capture_output=True, check=True)
    return done.stdout


def spread(times):
    """The median, and the 95th percentile."""
    digits = 1 if statistics.median(times) < 100 else 0
    high = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"{statistics.median(times):,.{digits}f} ({high:,.{digits}f})"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def memory(pid, field="VmRSS"):
    """Megabytes."""
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1000


def _data(text):
    return f"data {len(text)}\n{text}\n"


def commit_stream(ref, files, number=0):
    changes = "".join(f"M 100644 inline {path}\n{_data(text)}" for path, text in files.items())
    return (
        f"commit {ref}\ncommitter Tester <tester@example.com> {1_700_000_000 + number} +0000\n{_data('made')}{changes}"
    )


def tree(world, name, files, ignored=0):
    """Twenty files to a folder and twenty lines to a file, beside an ignored folder."""
    repo = world.folder_at(name)
    repo.git("init", "-q")
    paths = {f"src/p{n // 1000}/m{n // 20}/f{n}.py": "".join(code(20)) for n in range(files)}
    more = {".gitignore": "node_modules/\n", "a.py": "".join(code(200))}
    repo.git("fast-import", "--quiet", stdin=commit_stream("refs/heads/main", paths | more))
    repo.git("reset", "-q", "--hard")
    for number in range(ignored):
        repo.write(f"node_modules/m{number // 10}/f{number}.js", ["x\n"])
    time.sleep(1)  # Git rereads every file that is as new as its index.
    repo.git("update-index", "-q", "--really-refresh", "--force-write-index")
    return repo


def long_history(world, name, commits=1500):
    """One file of 3,000 lines, changed by each commit. Returns the repository and the agent's lines."""
    repo, lines, streams, changed = world.folder_at(name), code(3000), [], []
    repo.git("init", "-q")
    for number in range(commits):
        at = number * 1009 % len(lines)
        lines[at] = code()[0]
        changed.append(at + 1)
        streams.append(commit_stream("refs/heads/main", {"long.py": "".join(lines)}, number))
    repo.git("fast-import", "--quiet", stdin="".join(streams))
    repo.git("reset", "-q", "--hard")
    author = Author(Origin.AGENT, Agent("scripted", "one", "model-x"), agent_last=True)
    pairs = zip(repo.git("rev-list", "--reverse", "HEAD").split(), changed, strict=True)
    notes = {f"{id[:2]}/{id[2:]}": note.render(id, {"long.py": {line: author}}, "").decode() for id, line in pairs}
    repo.git("fast-import", "--quiet", stdin=commit_stream("refs/notes/ai", notes))
    return repo, sorted(changed)


def event(repo, kind, session="one", **fields):
    return json.dumps(
        {"event": kind, "cwd": str(repo.root), "agent": "scripted", "session": session, **fields}
    ).encode()


def send(repo, kind, **fields):
    """One event over a new connection to the socket, as a host that loads JavaScript sends it."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
        connection.connect(repo.address)
        connection.sendall(event(repo, kind, **fields) + b"\n")
        assert json.loads(replies.readline())["decision"] == "allow"


@contextmanager
def window(repo, times, **fields):
    """Adds the time of each edge to `times`."""
    fields = {"call": "call", **(fields if "tool" in fields else {"tool": "shell", "command": "make", **fields})}
    times.append(timed(send, repo, "tool_start", **fields))
    yield
    times.append(timed(send, repo, "tool_end", **fields))


def watched(world, repo):
    world.install(repo)
    repo.address, repo.pid = repo.location.socket(), repo.status().daemon.pid
    time.sleep(1)
    return repo
