"""Attribution through everything that git does to commits, whoever runs it."""

import time

import pytest

import coedit
from tests.world import code, tweaked

BY_ANYONE = pytest.mark.parametrize("mover", ["human", "agent"])


def run(repo, mover, command, check=True):
    """The agent is a session that wrote none of the text."""
    if mover == "human":
        repo.sh(command, check=check)
    else:
        assert repo.agent("mover").shell(command, check=check).decision == "allow"


def mixed(repo, path="a.py", at=3, session="one"):
    """Two agent lines and a human's, uncommitted."""
    repo.agent(session).insert(path, at, code(2))
    repo.insert(path, at + 2, code())
    repo.status()


def sessions(repo, path):
    return {line.agent.session for line in coedit.blame(path, cwd=repo.root).lines if line.agent}


def published(world, repo, path):
    """Blame as a colleague sees it, from the notes alone."""
    repo.status()
    reader = world.folder_at(f"reader-{len(world.repos)}")
    reader.git("clone", "-q", str(repo.root), ".")
    reader.git("fetch", "-q", "origin", "refs/notes/ai:refs/notes/ai")
    return reader.blame(path)


def todo(edit):
    return f"git -c sequence.editor=\"sed -i.bak '{edit}'\" rebase -qi"


@pytest.fixture
def repo(repo):
    """The guard has its own tests."""
    repo.configure(overwriteGuard="off")
    return repo


@pytest.fixture
def diverged(repo):
    """`topic` has a commit to a.py and then one to b.py. `main`, checked out, has since gained a first line."""
    repo.git("switch", "-qc", "topic")
    for path in ("a.py", "b.py"):
        mixed(repo, path)
        repo.commit()
    repo.git("switch", "-q", "main")
    repo.insert("a.py", 0, code())
    repo.commit()
    return repo


@pytest.fixture
def conflicting(repo):
    """`topic`, checked out, and `main` each put lines first in a.py. Gives the file with both."""
    base, theirs, ours = repo.read("a.py"), code(), code(2)
    repo.insert("a.py", 0, theirs)
    repo.commit()
    repo.git("switch", "-qc", "topic", "HEAD~1")
    repo.agent().insert("a.py", 0, ours)
    repo.commit()
    return theirs + ours + base


@BY_ANYONE
@pytest.mark.parametrize(
    "command",
    [
        "git rebase -q main topic",
        "git rebase -q --apply main topic",
        "git rebase -q --onto main topic~2 topic",
        todo("1{h;d;};2G") + " main topic",
        todo("2s/pick/squash/") + " main topic",
        todo("s/pick/reword/") + " main topic",
        "git cherry-pick main..topic",
        "git cherry-pick -n main..topic && git commit -qm picked",
        "git merge -q topic",
        "git merge -q --squash topic && git commit -qm squashed",
        "git -c core.hooksPath=/dev/null rebase -q main topic",
        "git -c notes.rewriteRef=refs/notes/ai rebase -q main topic",
    ],
)
def test_moving_commits(world, diverged, mover, command):
    run(diverged, mover, command)
    assert (diverged.blame("a.py"), diverged.blame("b.py")) == ("H---AAH--", "---AAH--")
    assert (published(world, diverged, "a.py"), sessions(diverged, "a.py")) == ("H---AAH--", {"one"})


@BY_ANYONE
def test_amend(world, repo, mover):
    mixed(repo)
    repo.commit()
    repo.insert("a.py", 0, code())
    run(repo, mover, "git commit -qa --amend -m again")
    assert repo.blame("a.py") == published(world, repo, "a.py") == "H---AAH--"


@BY_ANYONE
def test_a_squash_keeps_the_last_writer_of_a_line(world, repo, mover):
    mixed(repo)
    repo.commit()
    repo.agent("two").insert("a.py", 3, [tweaked(repo.read("a.py")[3])], remove=1)
    repo.commit("--fixup=HEAD")
    run(repo, mover, "git rebase -qi --autosquash HEAD~2")
    assert (published(world, repo, "a.py"), sessions(repo, "a.py")) == ("---AAH--", {"one", "two"})


@BY_ANYONE
def test_splitting_a_commit(world, repo, mover):
    mixed(repo)
    mixed(repo, "b.py")
    repo.commit()
    run(repo, mover, todo("s/pick/edit/") + " HEAD~1")
    run(repo, mover, "git reset -q HEAD~1 && git commit -qm a a.py && git commit -qm b b.py && git rebase --continue")
    assert [published(world, repo, path) for path in ("a.py", "b.py")] == ["---AAH--"] * 2


@BY_ANYONE
def test_editing_a_commit_in_a_rebase(world, diverged, mover):
    run(diverged, mover, todo("1s/pick/edit/") + " main topic")
    diverged.insert("a.py", 9, code())
    run(diverged, mover, "git commit -qa --amend --no-edit && git rebase --continue")
    assert (published(world, diverged, "a.py"), diverged.blame("b.py")) == ("H---AAH--H", "---AAH--")


@BY_ANYONE
@pytest.mark.parametrize("verb", ["rebase", "rebase --apply", "merge", "cherry-pick"])
def test_resolving_a_conflict(world, repo, conflicting, mover, verb):
    run(repo, mover, f"git {verb} main", check=False)
    resolved = conflicting[:3] + code() + conflicting[3:]
    if mover == "human":
        repo.write("a.py", resolved)
    else:
        repo.agent("mover").write("a.py", resolved)
    run(repo, mover, f"git add -A && git {verb.split()[0]} --continue")
    assert repo.blame("a.py") == published(world, repo, "a.py") == f"HAA{mover[0].upper()}-----"


@BY_ANYONE
@pytest.mark.parametrize("verb", ["rebase", "merge", "cherry-pick"])
def test_giving_up_at_a_conflict(repo, conflicting, mover, verb):
    notes = repo.git("notes", "--ref=ai", "list")
    run(repo, mover, f"git {verb} main", check=False)
    assert repo.blame("a.py") in ("?H?AA?-----", "?AA?H?-----")
    run(repo, mover, f"git {verb} --abort")
    assert (repo.blame("a.py"), sessions(repo, "a.py")) == ("AA-----", {"one"})
    assert repo.git("notes", "--ref=ai", "list") == notes


@BY_ANYONE
@pytest.mark.parametrize("command", ["git revert --no-edit HEAD", "git revert -n HEAD && git commit -qm back"])
def test_reverting_a_deletion_brings_the_authors_back(world, repo, mover, command):
    mixed(repo)
    repo.commit()
    repo.insert("a.py", 3, [], remove=3)
    repo.commit()
    run(repo, mover, command)
    assert (published(world, repo, "a.py"), sessions(repo, "a.py")) == ("---AAH--", {"one"})


@BY_ANYONE
@pytest.mark.parametrize(
    ("command", "live"),
    [
        ("git reset -q --soft HEAD~1", "...AAH.."),
        ("git reset -q HEAD~1", "...AAH.."),
        ("git reset -q --hard HEAD~1 && git checkout -q ORIG_HEAD -- a.py", "...AAH.."),
        ("git reset -q --hard HEAD~1 && git reset -q --hard ORIG_HEAD", "........"),
    ],
)
def test_reset(world, repo, mover, command, live):
    mixed(repo)
    repo.commit()
    run(repo, mover, command)
    assert repo.whose("a.py") == live
    repo.commit("--allow-empty")
    assert published(world, repo, "a.py") == "---AAH--"


@BY_ANYONE
@pytest.mark.parametrize(
    "commands",
    [
        ["git stash -qu", "git switch -q main", "git stash pop -q"],
        ["git stash -qu && git switch -q main && git stash apply -q"],
        ["git rebase -q --autostash main"],
        ["git merge -q --autostash main"],
        ["git switch -qm main"],
    ],
    ids=str,
)
def test_uncommitted_lines_taken_to_another_base(world, repo, mover, commands):
    repo.insert("a.py", 0, code())
    repo.commit()
    repo.git("switch", "-qc", "topic", "HEAD~1")
    mixed(repo)
    repo.agent().write("new.py", code(2))
    for command in commands:
        run(repo, mover, command)
    assert (repo.whose("a.py"), repo.whose("new.py"), sessions(repo, "a.py")) == ("....AAH..", "AA", {"one"})
    repo.commit()
    assert published(world, repo, "a.py") == "H---AAH--"


@BY_ANYONE
def test_a_rename(world, repo, mover):
    mixed(repo)
    repo.commit()
    repo.insert("a.py", 0, code())
    run(repo, mover, "git mv a.py z.py && git commit -qam moved")
    assert (published(world, repo, "z.py"), sessions(repo, "z.py")) == ("H---AAH--", {"one"})


@BY_ANYONE
@pytest.mark.parametrize(
    "command",
    [
        "git pull -q --no-rebase origin topic",
        "git pull -q --rebase origin topic",
        "git cherry-pick origin/topic",
        "git merge -q --squash origin/topic && git commit -qm squashed",
    ],
)
def test_a_colleagues_lines_stay_theirs(world, repo, mover, command):
    world.publish(repo)
    colleague = world.clone("colleague")
    mixed(colleague, session="theirs")
    id = colleague.commit()
    colleague.sh("git push -q origin HEAD:topic && coedit notes push")
    repo.insert("a.py", 0, code())
    repo.commit()
    repo.sh("git fetch -q && coedit notes fetch")
    run(repo, mover, command)
    assert (published(world, repo, "a.py"), sessions(repo, "a.py")) == ("H---AAH--", {"theirs"})
    assert repo.git("notes", "--ref=ai", "show", id) == colleague.git("notes", "--ref=ai", "show", id)


@BY_ANYONE
@pytest.mark.parametrize(
    "command",
    [
        "git pull -q origin topic",
        "git cherry-pick -n origin/topic && git commit -qm picked",
        "git checkout -q origin/topic -- a.py && git commit -qm taken",
        "git format-patch --stdout ..origin/topic | git am -q",
    ],
)
def test_whoever_moves_unrecorded_lines_does_not_become_their_author(world, repo, mover, command):
    world.publish(repo)
    colleague = world.clone("colleague", install=False)
    colleague.insert("a.py", 3, code(2))
    colleague.commit()
    colleague.git("push", "-q", "origin", "HEAD:topic")
    repo.git("fetch", "-q")
    run(repo, mover, command)
    assert repo.blame("a.py") in ("-------", "---??--")


@pytest.mark.parametrize("verb", ["rebase", "merge", "cherry-pick"])
def test_a_resolution_committed_before_the_daemon_saw_it_is_still_the_humans(repo, conflicting, verb):
    repo.git(verb, "main", check=False)
    with repo.frozen_daemon():
        repo.write("a.py", conflicting[:3] + code() + conflicting[3:])
        repo.sh(f"git add -A && git -c core.hooksPath=/dev/null {verb} --continue")
    assert repo.blame("a.py") == "HAAH-----"


@pytest.mark.parametrize("verb", ["rebase", "merge", "cherry-pick"])
def test_a_conflict_made_and_resolved_before_the_daemon_saw_either(repo, conflicting, verb):
    with repo.frozen_daemon():
        repo.git(verb, "main", check=False)
        repo.write("a.py", conflicting[:3] + code() + conflicting[3:])
        repo.sh(f"git add -A && git -c core.hooksPath=/dev/null {verb} --continue")
    assert repo.blame("a.py") in ("HAAH-----", "HAA?-----")


@pytest.mark.parametrize("then", ["true", "git add -A", "git add -A && git commit -qm saved"])
@pytest.mark.parametrize("verb", ["pop", "apply"])
def test_a_save_on_the_heels_of_an_unstash_keeps_both_authors(repo, verb, then):
    repo.agent().insert("a.py", 3, code(2))
    repo.git("stash", "-q")
    repo.status()
    with repo.frozen_daemon():
        repo.git("stash", verb, "-q")
        time.sleep(0.02)
        repo.insert("a.py", 0, code())
        repo.sh(then)
    assert repo.blame("a.py") == "H---AA--"


@pytest.mark.parametrize("command", ["git stash apply -q", "git cherry-pick -n topic", "git merge -q --squash topic"])
def test_unrecorded_lines_that_are_merged_and_committed_between_looks_stay_unknown(world, command):
    repo = world.repo(install=False)
    repo.git("switch", "-qc", "topic")
    repo.insert("a.py", 3, code(2))
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.insert("a.py", 3, code(2))
    repo.git("stash", "-q")
    world.install(repo)
    repo.status()
    with repo.frozen_daemon():
        repo.sh(f"{command} && sleep 0.02 && git hash-object -w a.py && git commit -qam taken")
    assert repo.blame("a.py") in ("-------", "---??--")
