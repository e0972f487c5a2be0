"""Blame from notes alone, as in a fresh clone."""

import os

import pytest

from tests.history.noted import annotate, attach, commit
from tests.world import LETTER, code


@pytest.fixture
def repo(world):
    repo = world.repo(install=False)
    commit(repo, "a.py", "AAHB?", at=2)
    return repo


def blame(repo, *arguments):
    return "".join(LETTER[line["origin"]] for line in repo.json("blame", *arguments)["lines"])


def test_history_is_joined_with_lines_that_nothing_recorded(repo):
    repo.insert("a.py", 0, code())
    result = repo.json("blame", "a.py")
    assert (result["path"], blame(repo, "a.py")) == ("a.py", "?--AAHB?---")
    assert [line["commit"] for line in result["lines"]][:4] == [None, *repo.git("rev-parse", "@~", "@~", "@").split()]
    agent = result["lines"][3]["agent"]
    assert [agent[name] for name in ("tool", "session", "model", "turn")] == ["pi", "session-1", "model-x", 2]
    assert not (repo.root / ".git/coedit").exists()


@pytest.mark.parametrize(
    "name", ["sub/z.py", "my file.py", 'q"uote', "caf\udce9", "new\nline", "-dash", ":(top)*", "é"]
)
def test_through_a_rename_to_and_from_any_name(repo, name):
    (repo.root / "sub").mkdir()
    os.rename(repo.root / "a.py", repo.root / name)
    repo.commit()
    commit(repo, name, "A")
    assert blame(repo, "--", name) == "A--AAHB?---"
    os.rename(repo.root / name, repo.root / "back.py")
    repo.git("add", "-A")
    assert repo.blame("back.py") == "A--AAHB?---"


def test_from_a_subfolder_and_at_an_older_revision(repo):
    repo.sh("git tag -am tag old && git rm -q a.py && mkdir sub")
    repo.commit()
    assert repo.sh("cd sub && coedit blame --rev old -L3,3 ../a.py").split()[1:4] == ["agent", "pi", "model-x"]
    assert repo.blame("a.py", rev="old~1") == "-----"


@pytest.mark.parametrize(
    ("ranges", "numbers"),
    [
        ("3,4", [3, 4]),
        ("4,3", [3, 4]),
        ("9,999999999", [9, 10]),
        ("3,+2", [3, 4]),
        (",2", [1, 2]),
        ("9 1,1", [1, 9, 10]),
    ],
)
def test_ranges(repo, ranges, numbers):
    lines = repo.json("blame", *(f"-L{each}" for each in ranges.split()), "a.py")["lines"]
    assert [(line["line"], LETTER[line["origin"]]) for line in lines] == [(n, "--AAHB?---"[n - 1]) for n in numbers]


def test_looking_past_a_reformatting(repo):
    repo.write("a.py", ["  " + line for line in repo.read("a.py")])
    (repo.root / "revs").write_text(f"# Formatting\r\n{repo.commit()}\r\n")
    assert repo.blame("a.py") == "-" * 10
    for options in (["-w"], ["--ignore-rev", "HEAD"], ["--ignore-revs-file", "revs"]):
        assert blame(repo, *options, "a.py") == "--AAHB?---"
    repo.git("config", "blame.ignoreRevsFile", "revs")
    assert repo.blame("a.py") == "--AAHB?---"


def test_following_moves_and_copies(repo):
    lines = repo.read("a.py")
    repo.write("a.py", lines[4:] + lines[:4])
    repo.commit()
    assert (repo.blame("a.py"), blame(repo, "-M", "a.py")) == ("HB?-------", "HB?-----AA")
    repo.write("a.py", lines[7:] + lines[:4])
    repo.insert("b.py", 0, lines[4:7])
    repo.commit()
    assert (repo.blame("b.py"), blame(repo, "-C", "b.py")) == ("--------", "HB?-----")


def test_line_ends_and_a_clean_filter_do_not_shift_lines(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "filter.strip.clean", "grep -v SECRET")
    (repo.root / ".git/info/attributes").write_text("a.py filter=strip\n")
    repo.write("a.py", [line.replace("\n", "\r\n") for line in ["SECRET\n", *repo.read("a.py")]])
    assert (repo.blame("a.py"), blame(repo, "-L11,11", "a.py")) == ("?--AAHB?---", "-")


def test_files_that_git_does_not_know(world, repo):
    repo.write("new.py", code(2))
    repo.write("empty.py", [])
    unborn = world.folder_at("unborn")
    unborn.sh("git init -q && echo one > a.py && git add a.py")
    assert (repo.blame("new.py"), repo.coedit("blame", "empty.py"), unborn.blame("a.py")) == ("??", "", "?")


def test_a_malformed_note_costs_its_own_lines_and_one_warning(repo):
    bad = commit(repo, "a.py", "AA")
    attach(repo, "a.py\n  key one-two\n---\n{}")
    done = repo.run("coedit", "blame", "a.py")
    assert (repo.blame("a.py"), len(done.stderr.splitlines()), bad[:10] in done.stderr) == ("----AAHB?---", 1, True)


def test_text_cannot_drive_the_terminal(repo):
    repo.write("x.py", ["\ufeff\x1b[2Jcaf\udce9\r\n"])
    repo.commit()
    annotate(repo, {"x.py": "H"})
    assert repo.coedit("blame", "x.py").endswith("│ \\x1b[2Jcaf\ufffd\n")


def test_in_shallow_and_partial_clones(world, repo):
    commit(repo, "a.py", "A")
    world.publish(repo)
    repo.coedit("notes", "push")
    repo.sh("git -C ../origin.git config uploadpack.allowFilter true")
    for option, expected in (("--depth=1", "A----------"), ("--filter=blob:none", "A--AAHB?---")):
        clone = world.clone(option[2:7], option, install=False)
        clone.coedit("notes", "fetch")
        assert clone.blame("a.py") == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.py", "does not exist"),
        (".", "not a regular file"),
        ("link", "not a regular file"),
        ("pipe", "not a regular file"),
        ("binary", "binary"),
        ("big", "maxFileBytes"),
        ("../outside", "outside"),
        ("-L11,12 a.py", "no line 11"),
        ("-L0,2 a.py", "not a range"),
        ("-Lx a.py", "not a range"),
        ("--rev=nope a.py", "not a commit"),
        ("--rev=HEAD~1..HEAD a.py", "not a commit"),
        ("--rev=--reverse a.py", "not a commit"),
        ("--rev=HEAD gone.py", "not a regular file in HEAD"),
        ("--ignore-rev=nope a.py", "nope"),
    ],
)
def test_refusals(repo, arguments, cause):
    repo.sh("ln -s a.py link && mkfifo pipe && printf 'a\\0' > binary && touch big")
    os.truncate(repo.root / "big", 10_000_001)
    assert cause in repo.refusal("blame", *arguments.split())
