"""Large work, at its usual size and at ten times that. Each function returns the milliseconds that coedit took."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from scripts.benchmark.fixtures import commit_stream, heading, memory, row, send, timed, tree, watched, window
from tests.world import code


def rewrite(repo, scale, bystander):
    times = []
    with bystander, window(repo, times):
        for path in repo.git("ls-files", "src").split()[: 1000 * scale]:
            repo.insert(path, 5, code(10), remove=10)
    assert repo.status().files == {"human": 0, "agent": 1000 * scale, "unknown": 0}
    return times[1]


def switch(repo, scale, bystander):
    files = {f"src/p{n // 1000}/m{n // 20}/f{n}.py": "".join(code(20)) for n in range(5000 * scale)}
    stream = commit_stream("refs/heads/other", files).replace("made\n", "made\nfrom refs/heads/main\n", 1)
    repo.git("fast-import", "--quiet", stdin=stream)
    times = []
    with bystander, window(repo, times, command="git switch other"):
        repo.git("switch", "-q", "other")
    assert repo.status().footer == ""
    return times[1]


def _one_file(repo, bystander, before, after, expected):
    repo.write("big", before)
    repo.status()
    times = []
    with bystander, window(repo, times):
        repo.write("big", after)
    assert sorted(repo.whose("big")) == sorted(expected)
    return times[1]


def long_file(repo, scale, bystander):
    lines = [line[:24] + "\n" for line in code(20_000 * scale)]
    return _one_file(repo, bystander, lines, [*lines[:99], *code(), *lines[99:], *code()], "H" * len(lines) + "AA")


def identical(repo, scale, bystander):
    lines = ["0, 0, 0\n"] * 20_000 * scale
    return _one_file(repo, bystander, lines, [*code(), *lines, *lines[:10], *code()], "H" * len(lines) + "A" * 12)


def minified(repo, scale, bystander):
    line = "".join(code(10_000 * scale)).replace("\n", ";")
    return _one_file(repo, bystander, [line], [line.replace("left", "port", 1)], "B")


def sessions(repo, scale, bystander):
    def work(name):
        for _ in range(25):
            with window(repo, [], session=name, tool="write", paths=[name]):
                repo.write(name, code(50))

    names = [f"session{number}" for number in range(8 * scale)]
    with ThreadPoolExecutor(len(names)) as pool, bystander:
        total = timed(lambda: list(pool.map(work, names)))
    assert [repo.lines(name)[0].agent.session for name in names] == names
    return total


def saves(repo, scale, bystander):
    total = 0
    with bystander:
        for number in range(10_000 * scale):
            repo.insert("a.py", number * 7 % 200, code(), remove=1)
            total += timed(send, repo, "context")
    assert repo.whose("a.py") == "H" * 200
    return total


class Bystander:
    """Another session, which reads a file again and again meanwhile."""

    def __init__(self, repo):
        self.repo, self.times, self.done = repo, [0], threading.Event()
        self.thread = threading.Thread(target=self._read)

    def _read(self):
        while not self.done.is_set():
            with window(self.repo, self.times, session="bystander", tool="read", paths=[".gitignore"]):
                time.sleep(0.02)

    def __enter__(self):
        self.thread.start()

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()


CASES = {
    rewrite: ("A command rewrites 1,000 files", 1000),
    switch: ("A branch switch changes 5,000 files", 5000),
    long_file: ("An edit to a file of 20,000 lines", 0),
    identical: ("The same, with identical lines", 0),
    minified: ("An edit to one line of 0.5 MB", 0),
    sessions: ("8 sessions at once, 25 writes each", 0),
    saves: ("10,000 saves of one file", 0),
}


def run(world, only):
    heading("Work", "ms", "At 10×", "Peak MB", "At 10×", "Another session's worst wait, ms", "At 10×")
    for case, (title, files) in CASES.items():
        results = []
        for scale in (1, 10) if only in case.__name__ else ():
            repo = watched(world, tree(world, f"{case.__name__}{scale}", files * scale))
            bystander = Bystander(repo)
            results.append((case(repo, scale, bystander), memory(repo.pid, "VmHWM"), max(bystander.times)))
            repo.coedit("daemon", "stop")
            shutil.rmtree(repo.root)
        if results:
            row(title, *(f"{value:,.0f}" for pair in zip(*results, strict=True) for value in pair))
