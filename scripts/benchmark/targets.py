"""Each speed target, with its baseline timed in turn with it."""

import json
import os
import shutil
import time
from statistics import median

from scripts.benchmark.fixtures import (
    BARE_PYTHON,
    HOOK,
    event,
    heading,
    long_history,
    memory,
    process,
    row,
    spread,
    timed,
    tree,
    watched,
    window,
)
from tests.world import LETTER, code

EDGE_TARGETS = {10_000: 0.2, 100_000: 0.025}
MEMORY_TARGETS = {10_000: 80, 100_000: 150}
NO_HOOKS = ("git", "-c", "core.hooksPath=/dev/null")


def verdict(value, limit):
    return "" if limit is None else "met" if value <= limit else "**missed**"


def report(work, times, baseline, baseline_times, limit):
    ratio = median(times) / median(baseline_times)
    target = f"{limit}×" if limit else ""
    row(work, spread(times), baseline, spread(baseline_times), f"{ratio:.3g}×", target, verdict(ratio, limit))


def edges(repo, size):
    times, status = [], []
    for _ in range(40):
        repo.insert("a.py", 0, code())
        with window(repo, times):
            repo.insert("a.py", 0, code())
        status.append(timed(process, repo, "git", "status", "--porcelain"))
    assert repo.whose("a.py").startswith("AH" * 40)
    report(f"Window edge, {size:,} files", times, "`git status`", status, EDGE_TARGETS.get(size))


def idle(repo, size):
    def ticks():
        with open(f"/proc/{repo.pid}/stat") as stat:
            return sum(map(int, stat.read().rpartition(")")[2].split()[11:15]))

    time.sleep(3)
    before = ticks()
    time.sleep(20)
    cpu, held, limit = (
        (ticks() - before) / os.sysconf("SC_CLK_TCK") / 20 * 100,
        memory(repo.pid),
        MEMORY_TARGETS.get(size),
    )
    met = verdict(max(cpu / 0.5, held / (limit or held)), 1)
    row(
        f"Idle daemon, {size:,} files",
        f"{cpu:.2f}% CPU, {held:.0f} MB",
        "",
        "",
        "",
        "0.5%" + f", {limit} MB" * bool(limit),
        met,
    )


def hook(repo):
    """Claude Code's hook, as it is installed, around an edit."""
    times, bare = [], []
    for number in range(40):
        (line,) = code()
        call = {"session_id": "one", "cwd": str(repo.root), "tool_name": "Edit", "tool_use_id": str(number),
                "tool_input": {"file_path": str(repo.root / "a.py"), "old_string": "", "new_string": line}}  # fmt: skip
        for name in ("PreToolUse", "PostToolUse"):
            if name == "PostToolUse":
                repo.insert("a.py", 0, [line])
            payload = json.dumps({**call, "hook_event_name": name}).encode()
            times.append(timed(process, repo, *HOOK, "claude", str(repo.root), stdin=payload))
            bare.append(timed(process, repo, *BARE_PYTHON))
    assert [line.agent.tool for line in repo.lines("a.py")[:40]] == ["claude"] * 40
    report("Command hook, whole process", times, "bare Python", bare, 1.6)


def whose(repo):
    process(repo, *HOOK, "generic", stdin=event(repo, "context"))
    repo.insert("a.py", 0, code())
    pairs = [
        (timed(process, repo, "coedit", "whose", "a.py", "--json"), timed(process, repo, *BARE_PYTHON))
        for _ in range(30)
    ]
    assert repo.json("whose", "a.py")["lines"][0]["origin"] == "human"
    report("`coedit whose FILE --json`", [a for a, _ in pairs], "bare Python", [b for _, b in pairs], 8)


def commit(repo, plain):
    times, baseline = [], []
    for _ in range(30):
        with window(repo, []):
            repo.insert("a.py", 0, code())
        plain.insert("a.py", 0, code())
        times.append(timed(process, repo, "git", "commit", "-qam", "timed"))
        assert "s_" in repo.git("notes", "--ref=ai", "show")
        git = timed(process, plain, "git", "commit", "-qam", "timed")
        baseline.append(git + 5 * timed(process, plain, *BARE_PYTHON))
    report("Commit, note included", times, "git + 5 × bare Python", baseline, 1)


def rebase(repo, plain):
    for each in (repo, plain):
        each.sh("git commit -qam before --allow-empty && git switch -qc topic")
    for _ in range(50):
        with window(repo, []):
            repo.insert("a.py", 0, code())
        plain.insert("a.py", 0, code())
        for each in (repo, plain):
            each.git("commit", "-qam", code()[0])
    times = {repo: [], plain: []}
    for _ in range(7):
        for each in (repo, plain):
            each.git("switch", "-q", "main")
            each.insert("a.py", 150, code())
            each.sh("git commit -qam moved && git switch -q topic")
            time.sleep(0.5)
            times[each].append(timed(process, each, "git", "rebase", "-q", "main"))
        assert "s_" in repo.git("notes", "--ref=ai", "show") and repo.blame("a.py", "HEAD").startswith("A" * 50)
    report("Rebase of 50 commits", times[repo], "plain git", times[plain], 2)


def blame(world):
    repo, theirs = long_history(world, "long")
    watched(world, repo)
    pairs = [
        (timed(process, repo, "coedit", "blame", "long.py"), timed(process, repo, "git", "blame", "long.py"))
        for _ in range(7)
    ]
    assert [line["line"] for line in repo.json("blame", "long.py")["lines"] if LETTER[line["origin"]] == "A"] == theirs
    report("`coedit blame`, 1,500 noted commits", [a for a, _ in pairs], "`git blame`", [b for _, b in pairs], 1.8)


def ageing(world):
    """A young daemon is timed in turn with the old one, so that the machine's mood cancels out."""
    old, young = (watched(world, tree(world, name, 1000)) for name in ("old", "young"))
    times = {old: [], young: []}

    def edit(repo, number):
        with window(repo, times[repo]):
            repo.insert("a.py", number * 7 % 200, code(), remove=1)

    for repo, events in ((old, 9900), (young, 50)):
        for number in range(events // 2):
            edit(repo, number)
    for number in range(50):
        edit(old, number)
        edit(young, number)
    assert old.whose("a.py") == "A" * 200
    report("The 10,000th event", times[old][-99::2], "the 100th", times[young][-99::2], 1.2)


def run(world, sizes, only):
    heading("Work", "ms: median (p95)", "Baseline", "ms", "Ratio", "At most", "")
    for size in sizes:
        repo = watched(world, tree(world, f"tree{size}", size, ignored=20_000))
        for measure in (edges, idle):
            if only in measure.__name__:
                measure(repo, size)
        if size == min(sizes, key=lambda each: abs(each - 10_000)):
            plain = tree(world, "plain", size)
            for measure, repos in ((hook, [repo]), (whose, [repo]), (commit, [repo, plain]), (rebase, [repo, plain])):
                if only in measure.__name__:
                    measure(*repos)
        repo.coedit("daemon", "stop")
        shutil.rmtree(repo.root)
    for measure in (blame, ageing):
        if only in measure.__name__:
            measure(world)
