"""A seeded working day, scored against who really wrote each line.

Blank and repeated lines come inside blocks of unique ones, so that a line's true author is beyond doubt.
"""

import os
import random

import pytest

from tests.world import code

REPEATED = ["\n", "}\n", "    return None\n"]
MERGES = [
    "git merge -q --no-edit topic",
    "git cherry-pick topic",
    "git cherry-pick -n topic && git commit -qm picked",
    "git rebase -q main topic && git switch -q main && git merge -q topic",
    "git merge -q --squash topic && git commit -qm squashed",
]


class Day:
    def __init__(self, repo, seed):
        self.repo, self.chance, self.commits = repo, random.Random(seed), 0
        self.truth = {path: [["-"] for _ in range(5)] for path in ("a.py", "b.py")}
        """Each file's blocks, as the origin of each of their lines."""

    def write(self, origin, path=None):
        chance, path = self.chance, path or self.chance.choice(list(self.truth))
        blocks, agent = self.truth[path], self.repo.agent(self.chance.choice(["one", "two"]))
        at = chance.randint(0, len(blocks))
        gone = chance.choice([0, 0, 1])
        new = code() + chance.choices(REPEATED, k=chance.randrange(3)) + code() if chance.random() < 0.9 else []
        line, removed = sum(map(len, blocks[:at])), sum(map(len, blocks[at : at + gone]))
        if removed > 2 and new:  # Of a block that is replaced by one with the same lines in it, those lines stay.
            gone = removed = 0
        blocks[at : at + gone] = [[origin] * len(new)] if new else []
        if origin == "H":
            self.repo.insert(path, line, new, removed)
        elif chance.random() < 0.5:
            agent.edit(path, line, new, removed)
        else:
            with agent.window():
                self.repo.insert(path, line, new, removed)

    def git(self, command):
        self.repo.sh(command) if self.chance.random() < 0.5 else self.repo.agent("three").shell(command)

    def commit(self, options=""):
        self.git(f"git add -A && git commit -q --allow-empty -m {code()[0].split()[0]} {options}")
        self.commits += not options

    def rewrite(self):
        if self.commits and self.chance.random() < 0.5:
            self.commit("--amend")
        elif self.commits:
            self.git(f"git reset -q {self.chance.choice(['--soft', '--mixed'])} HEAD~")
            self.commits -= 1

    def stash(self):
        self.repo.status()
        self.git("git stash -q")
        self.git("git stash pop -q || true")

    def rename(self):
        self.commit()
        old, new = next(iter(self.truth)), code()[0].split()[0]
        self.git(f"git mv {old} {new}")
        self.truth[new] = self.truth.pop(old)
        self.commit()

    def branch(self):
        self.commit()
        here, there = self.chance.sample(list(self.truth), 2)
        self.git("git switch -qC topic && echo $$ > topic")
        self.write("A", there)
        self.write("H", there)
        self.commit()
        self.git("git switch -q main")
        self.write("H", here)
        self.commit()
        self.git(self.chance.choice(MERGES))
        self.commits = 0


@pytest.mark.usefixtures("either_watcher")
@pytest.mark.parametrize("seed", range(int(os.environ.get("PYTEST_WALKS", 3))))
def test_no_line_is_lost_or_wrong(repo, seed):
    repo.configure(overwriteGuard="off")
    day = Day(repo, seed)
    steps = [lambda: day.write("H"), lambda: day.write("A")] * 4 + [
        day.commit,
        day.rewrite,
        day.stash,
        day.rename,
        day.branch,
    ]
    for _ in range(50):
        day.chance.choice(steps)()
    expected = {path: "".join(origin for block in blocks for origin in block) for path, blocks in day.truth.items()}
    assert {path: repo.blame(path) for path in expected} == expected
