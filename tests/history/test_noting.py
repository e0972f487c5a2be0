"""The note that a local commit gets. Notes are read straight from git, so nothing makes the daemon catch up."""

import os
import re

import pytest

from coedit.history import note
from tests.history.noted import attach
from tests.world import LETTER, code


def noted(repo, path="a.py", rev="HEAD"):
    parsed = note.parse(repo.git("notes", "--ref=ai", "show", rev).encode())
    length = len(repo.run("git", "show", f"{rev}:{path}").stdout.splitlines())
    return "".join(LETTER[parsed.author(path, line).origin] for line in range(1, length + 1))


def test_the_note_is_there_when_commit_returns_and_holds_no_prompt(repo, agent):
    agent.send("prompt", prompt="a private request")
    agent.insert("a.py", 1, code(2))
    repo.insert("a.py", 0, code())
    repo.commit("--no-verify")
    text = repo.git("notes", "--ref=ai", "show")
    assert re.match(r"a.py\n  s_\w{14}::t_\w{14} 3-4\n---\n", text)
    assert (noted(repo), "private" in text) == ("H-AA----", False)
    assert "a private request" in repo.coedit("show")


def test_the_first_commit_of_a_repository(world):
    repo = world.folder_at("new")
    repo.git("init", "-q")
    world.install(repo).agent().write("a.py", code(2))
    repo.commit()
    assert noted(repo) == "AA"


def test_part_of_a_file(repo, agent):
    agent.insert("a.py", 5, code(2))
    repo.insert("a.py", 0, code())
    repo.git("add", "-p", stdin="s\nn\ny\n")
    repo.git("commit", "-qm", "part")
    assert (noted(repo), repo.blame("a.py")) == ("-----AA", "H-----AA")
    repo.git("commit", "-qm", "rest", "a.py")
    assert noted(repo) == "H-------"


def test_staged_lines_that_have_since_left_the_tree(repo, agent):
    agent.insert("a.py", 0, code(2))
    repo.git("add", "-A")
    repo.insert("a.py", 0, code(), remove=2)
    repo.git("commit", "-qm", "staged")
    assert (noted(repo), repo.blame("a.py")) == ("AA-----", "H-----")


def test_line_ends_and_a_clean_filter(repo, agent):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "filter.strip.clean", "grep -v SECRET")
    repo.write(".git/info/attributes", ["b.py filter=strip\n"])
    agent.insert("a.py", 1, [code()[0].replace("\n", "\r\n")])
    agent.insert("b.py", 1, ["SECRET\n", *code()])
    repo.insert("b.py", 3, code())
    repo.commit()
    assert (noted(repo), noted(repo, "b.py"), repo.blame("b.py")) == ("-A----", "-AH----", "-AAH----")


def test_commits_inside_an_agents_command(repo, agent):
    repo.insert("a.py", 0, code())
    agent.shell("echo one >> a.py && git commit -qam one && echo two >> a.py && git commit -qam two")
    assert (noted(repo, rev="HEAD~1"), noted(repo)) == ("H-----A", "-------A")


def test_a_commit_in_a_linked_worktree(world, repo):
    repo.git("worktree", "add", "-q", "../linked")
    linked = world.folder_at("linked")
    linked.agent().insert("a.py", 0, code())
    linked.commit()
    assert noted(linked) == "A-----"


def test_commits_made_with_hooks_off_and_the_daemon_down_are_noted_on_catch_up(repo, agent):
    agent.insert("a.py", 0, code())
    agent.insert("b.py", 0, code())
    repo.kill_daemon()
    for path in ("a.py", "b.py"):
        repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", path, path)
    repo.status()
    assert (noted(repo, rev="HEAD~1"), noted(repo, "b.py")) == ("A-----", "A-----")


def test_another_tools_note_is_left_alone(repo, agent):
    agent.insert("a.py", 0, code())
    with repo.frozen_daemon():
        repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "noted by another")
        attach(repo, "---\n{}")
    assert (repo.blame("a.py"), repo.git("notes", "--ref=ai", "show")) == ("A-----", "---\n{}")


@pytest.mark.parametrize("reason", ["setting", "git-ai"])
def test_with_notes_off_blame_still_works_through_a_rewrite(world, repo, agent, monkeypatch, reason):
    if reason == "setting":
        repo.configure(gitaiAttachNotes=False)
    else:
        (world.folder / "git-ai").touch(0o755)
        monkeypatch.setenv("PATH", f"{world.folder}:{os.environ['PATH']}")
    agent.insert("a.py", 0, code())
    repo.commit()
    repo.git("rebase", "-qf", "--ignore-date", "--signoff", "HEAD~1")
    assert (repo.blame("a.py"), repo.git("for-each-ref", "refs/notes")) == ("A-----", "")
