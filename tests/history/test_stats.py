"""`stats`, `show` and `export`, which read the same walk of commits."""

import json
import uuid
from datetime import datetime

import pytest

from coedit.cli import history
from tests.history.noted import commit


@pytest.fixture
def repo(world):
    repo = world.repo(install=False)
    commit(repo, "a.py", "AAHB?A", at=1)
    commit(repo, "src/deep/x.py", "AH")
    return repo


def counts(agent=0, human=0, both=0, unknown=0, unrecorded=0):
    return {"agent": agent, "human": human, "both": both, "unknown": unknown, "unrecorded": unrecorded}


def test_shares_by_origin_agent_model_author_and_folder(repo):
    (repo.root / ".mailmap").write_text("Proper Name <tester@example.com>\n")
    assert repo.json("stats") == {
        "commits": 3,
        "added": counts(4, 2, 1, 1, 10),
        "agents": {"pi": counts(4, both=1)},
        "models": {"model-x": counts(4, both=1)},
        "authors": {"Proper Name <tester@example.com>": counts(4, 2, 1, 1, 10)},
        "folders": {".": counts(3, 1, 1, 1, 10), "src": counts(1, 1)},
    }
    assert repo.json("stats", "HEAD~1..", "--depth=2")["folders"] == {"src/deep": counts(1, 1)}


def test_bars(repo):
    rows = [row.split() for row in repo.coedit("stats", "HEAD~1..").splitlines()]
    assert " ".join(rows[0]) == "2 lines added in 1 commit"
    assert ["agent", "█" * 15, "1", "50%"] in rows
    assert ["src", "█" * 15 + "░" * 15, "2", "50%", "agent"] in rows


def test_lock_files_and_generated_ones_are_left_out(repo):
    repo.git("tag", "start")
    for path in (
        "uv.lock",
        "web/package-lock.json",
        "go.sum",
        "gen/api.py",
        "caf\udce9.pb.go",
        "kept.lock",
        "clock.py",
    ):
        commit(repo, path, "A")
    rules = "gen/** linguist-generated\n*.pb.go linguist-generated=true\nkept.lock linguist-generated=false\n"
    (repo.root / ".gitattributes").write_text(rules)
    assert repo.json("stats", "start..")["added"] == counts(2)


def test_a_merge_and_a_rename_count_nothing_twice(repo):
    repo.sh("git tag start && git switch -qc topic")
    commit(repo, "b.py", "AA")
    repo.sh("git switch -q main && git mv a.py z.py && git commit -qm renamed && git merge -q topic")
    assert repo.json("stats", "start..")["added"] == counts(2)


def test_nothing_to_count(world, repo):
    unborn = world.folder_at("unborn")
    unborn.git("init", "-q")
    assert unborn.coedit("stats") == repo.coedit("stats", "HEAD..HEAD") == "0 lines added in 0 commits\n"
    assert repo.json("stats", "--since=2090-01-01")["added"] == counts()


@pytest.mark.parametrize("command", ["stats", "show", "export"])
def test_a_bad_revision_is_refused(repo, command):
    assert "nope is not a commit" in repo.refusal(command, "nope")
    assert "--all is not a commit" in repo.refusal(command, "--", "--all")


def test_a_long_range_shows_progress_on_stderr_only(monkeypatch, capsys):
    monkeypatch.setattr(history.time, "monotonic", iter(range(0, 1000, 6)).__next__)
    assert list(history.with_progress("abc")) == list("abc")
    assert capsys.readouterr() == ("", "1 of 3 commits\n")


def test_show_explains_one_commit(repo):
    result = repo.json("show", "HEAD~1")
    groups = [(group["origin"], group["ranges"]) for group in result["files"][0]["authors"]]
    assert groups == [("agent", [[2, 3], [7, 7]]), ("human", [[4, 4]]), ("both", [[5, 5]]), ("unknown", [[6, 6]])]
    assert (result["commit"], result["added"]) == (repo.git("rev-parse", "HEAD~1"), counts(3, 1, 1, 1))
    assert "agent      2-3, 7 · pi · model-x · session session-1 · turn 2\n" in repo.coedit("show", "HEAD~1")


def test_export_writes_an_agent_trace_record_for_each_noted_commit(repo):
    text = repo.coedit("export")
    first, second = map(json.loads, text.splitlines())
    assert [record["vcs"]["revision"] for record in (first, second)] == repo.git("rev-parse", "@~", "@").split()
    assert uuid.UUID(first["id"]) != uuid.UUID(second["id"])
    assert datetime.fromisoformat(second["timestamp"]).timestamp() == int(repo.git("log", "-1", "--format=%ct"))
    assert [(each["contributor"], each["ranges"][0]) for each in first["files"][0]["conversations"]] == [
        ({"type": "ai", "model_id": "model-x"}, {"start_line": 2, "end_line": 3}),
        ({"type": "human"}, {"start_line": 4, "end_line": 4}),
        ({"type": "mixed", "model_id": "model-x"}, {"start_line": 5, "end_line": 5}),
        ({"type": "unknown"}, {"start_line": 6, "end_line": 6}),
    ]
    assert repo.coedit("export") == text
