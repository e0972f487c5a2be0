"""Real files' histories, replayed as alternating human and agent saves, against `git blame -w -M`."""

from collections import Counter

from scripts.benchmark.fixtures import heading, row
from tests.world import Repo


def replay(world, source, path, number, versions):
    """The saves are never committed. A second repository commits each, so that git can say which added a line."""
    live, committed = world.repo(f"live{number}"), world.repo(f"committed{number}", install=False)
    live.configure(overwriteGuard="off")
    agent, authors = live.agent(), {}
    commits = source.git(
        "log", "--first-parent", "--diff-filter=AM", f"-n{versions}", "--format=%H", "--", path
    ).split()
    for turn, commit in enumerate(reversed(commits)):
        text = source.run("git", "show", f"{commit}:{path}").stdout
        if turn % 2:
            with agent.window("write", paths=["file"]):
                live.write("file", [text])
        else:
            live.write("file", [text])
        committed.write("file", [text])
        authors[committed.commit("--allow-empty")] = ("human", "agent")[turn % 2], turn
        live.status()
    blamed = [authors[line[:40]] for line in committed.git("blame", "-w", "-M", "-ls", "--root", "file").split("\n")]
    pairs = [(line.origin, said) for line, (said, turn) in zip(live.lines("file"), blamed, strict=True) if turn]
    return Counter("both" if ours == "both" else "same" if ours == said else "other" for ours, said in pairs)


def run(world, repository, paths, versions):
    heading("File", "Changed lines", "Same author", "`both`", "Other", "Agreement")
    scores = {path: replay(world, Repo(repository), path, number, versions) for number, path in enumerate(paths)}
    for path, score in (scores | {"All": sum(scores.values(), Counter())}).items():
        row(
            path,
            score.total(),
            score["same"],
            score["both"],
            score["other"],
            f"{1 - score['other'] / score.total():.2%}",
        )
