"""`coedit notes carry`, in a clone with no install."""

import os

import pytest

from tests.history.noted import annotate, attach, commit
from tests.world import code, tweaked


@pytest.fixture
def repo(world):
    """`topic` has two commits. `main`, checked out, has since gained a first line."""
    repo = world.repo(install=False)
    repo.git("switch", "-qc", "topic")
    commit(repo, "a.py", "AAH", at=3)
    commit(repo, "a.py", "B?", at=8)
    repo.git("switch", "-q", "main")
    commit(repo, "a.py", "H")
    repo.git("tag", "base")
    return repo


def squash(repo):
    repo.sh("git merge -q --squash topic && git commit -qm squashed")


def carry(repo, new="HEAD"):
    return repo.coedit("notes", "carry", "base..topic", new)


def test_a_squash(repo):
    squash(repo)
    assert "1 note" in carry(repo)
    assert repo.blame("a.py") == "H---AAH--B?"
    assert "Nothing to carry" in carry(repo)


@pytest.mark.parametrize("new", ["HEAD", "base..HEAD"])
def test_a_rebase_gives_each_commit_its_own_note(repo, new):
    repo.git("switch", "-q", "topic")
    repo.insert("a.py", 3, [tweaked(repo.read("a.py")[3])], remove=1)
    repo.commit()
    annotate(repo, {"a.py": "---H"})
    repo.sh("git switch -q main && git cherry-pick base..topic")
    assert "3 notes" in carry(repo, new)
    assert (repo.blame("a.py"), repo.blame("a.py", "HEAD~2")) == ("H---HAH--B?", "H---AAH--")


def test_a_file_renamed_on_either_side(repo):
    repo.sh("git mv a.py z.py && git commit -qm renamed && git switch -q topic && git mv b.py y.py")
    commit(repo, "y.py", "A")
    repo.git("switch", "-q", "main")
    squash(repo)
    carry(repo)
    assert (repo.blame("z.py"), repo.blame("y.py")) == ("H---AAH--B?", "A-----")


def test_a_branch_that_merged_main_first(repo):
    repo.sh("git switch -q topic && git merge -q main && git switch -q main")
    squash(repo)
    carry(repo)
    assert repo.blame("a.py") == "H---AAH--B?"


def test_equal_lines_keep_their_own_authors(repo):
    repo.git("switch", "-q", "topic")
    commit(repo, "b.py", "AAA", at=5, lines=["\n", "pass\n", "\n"])
    commit(repo, "b.py", "HH", at=8, lines=["pass\n", "\n"])
    repo.git("switch", "-q", "main")
    squash(repo)
    carry(repo)
    assert repo.blame("b.py") == "-----AAAHH"


def test_lines_that_are_in_no_original_are_unknown(repo):
    repo.git("merge", "-q", "--squash", "topic")
    repo.insert("a.py", 5, code())
    repo.commit()
    carry(repo)
    assert repo.blame("a.py") == "H---A?AH--B?"


def test_another_tools_note_is_left_alone(repo):
    squash(repo)
    attach(repo, "---\n{}")
    assert "Nothing to carry" in carry(repo)
    assert repo.git("notes", "--ref=ai", "show") == "---\n{}"


def test_the_range_that_a_ci_job_knows(repo):
    squash(repo)
    repo.coedit("notes", "carry", "HEAD..topic", "HEAD")
    assert repo.blame("a.py") == "H---AAH--B?"


def test_a_true_merge_needs_nothing(repo):
    repo.git("merge", "-q", "topic")
    assert "Nothing to carry" in carry(repo)
    assert repo.blame("a.py") == "H---AAH--B?"


@pytest.mark.parametrize("arguments", ["topic HEAD", "topic..topic HEAD", "nope..topic HEAD", "base..topic nope"])
def test_refusals(repo, arguments):
    assert " is not a " in repo.refusal("notes", "carry", *arguments.split())


def test_no_note_is_made_where_notes_are_off_or_left_to_git_ai(world, repo):
    squash(repo)
    (world.folder / "git-ai").touch(0o755)
    assert "git-ai" in repo.refusal(
        "notes", "carry", "base..topic", "@", env={"PATH": f"{world.folder}:{os.environ['PATH']}"}
    )
    repo.write(".git/coedit/state.json", ['{"gitaiAttachNotes": false}'])
    assert "gitaiAttachNotes" in repo.refusal("notes", "carry", "base..topic", "@")
