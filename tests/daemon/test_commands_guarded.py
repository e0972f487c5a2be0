import pytest

from tests.world import code


def reason(agent, command):
    """What the guard says of a command, which is not run."""
    call, reply = agent.start("shell", command=command)
    agent.send("tool_cancel", **call)
    return reply.reason or ""


def missed(agent, said, commands):
    return [command for command in commands if said not in reason(agent, command)]


def stopped(agent, commands):
    return [command for command in commands if reason(agent, command)]


@pytest.fixture
def work(repo):
    """The human has changed src/m.py. There is also a lib/m.py."""
    for path in ("src/m.py", "lib/m.py", "docs/x.md"):
        repo.write(path, code(3))
    repo.commit()
    repo.sh("git tag v1.0 && git branch feat/x")
    repo.insert("src/m.py", 0, code())


def test_git_commands_that_discard_work(work, agent):
    commands = [
        "git checkout -f feat/x", "git checkout -f v1.0", "git checkout --force -B main feat/x", "git checkout -f src",
        "git checkout -- ':(top)src/m.py'", "git checkout -- ':!a.py'", "git checkout --theirs .",
        "git --git-dir .git checkout -- .", "git checkout-index -f -a", "git read-tree --reset -u HEAD",
        "git checkout -- $(git diff --name-only)", "git diff --name-only | xargs git restore", "git mv -f lib/m.py src",
    ]  # fmt: skip
    assert missed(agent, "src/m.py", commands) == []


def test_work_is_not_safe_just_because_something_was_put_away(work, agent):
    commands = [
        "git stash && git stash drop", "git stash; git stash clear", "git stash && git stash pop && rm src/m.py",
        "cd lib && git add . && git commit -m x; git reset --hard", "git add -A -n; git checkout .",
        "git stash push -- a.py && git reset --hard", "git commit -a --dry-run; git reset --hard",
        "git add . ':!src' && git commit -m x && git reset --hard", "git commit -m x; git reset --hard",
        "mv src/m.py src/n.py && rm -r src", "git add . && rm src/m.py",
    ]  # fmt: skip
    assert missed(agent, "src/m.py", commands) == []


def test_programs_that_remove_or_replace_work(work, agent):
    commands = [
        "cd nowhere; rm src/m.py", "cd nowhere || rm src/m.py", "cd lib | true; rm src/m.py", "env -C src rm m.py",
        "bash -euo pipefail -c 'rm src/m.py'", "bash <<E\nrm src/m.py\nE", "cp lib/* src/", "mv lib/*.py src",
        "cp -r lib/. src", "cp -rT lib src", "rsync -a lib/ src", "rsync -a --delete docs/ src", "ln -sf a src/m.py",
        "sort -o src/m.py a.py", "find src -name '*.py' -exec rm {} +", "find . -maxdepth 2 -name m.py -delete",
        "find . -path ./src/m.py -delete", "find . -type d -name src -exec rm -rf {} +", "echo src/m.py | xargs rm",
        "find . -name '*.py' -print0 | xargs -0 rm", 'D=src; rm -rf "${D:?}"/*', 'F="a.py src/m.py"; rm $F',
        "rm src/[^a].py",
    ]  # fmt: skip
    assert missed(agent, "src/m.py", commands) == []


def test_work_that_is_put_away_first_or_left_out_is_not_destroyed(work, repo, agent):
    repo.write("notes.md", code())
    commands = [
        "mv src/m.py lib/ && rm -r src", "git mv src/m.py lib/n.py && rm -rf src", "mv src old && echo > src/m.py",
        "git add src/m.py && git commit -m x && git reset --hard", "git commit -am wip && rm src/m.py",
        "git commit -m x src/m.py && git checkout .", "git stash && echo x > src/m.py",
        "git stash push src/m.py && git checkout -- src/m.py", "git stash -u && git reset --hard && git clean -fd",
        "git add -A && git stash && git reset --hard", "git stash && git stash apply && git stash drop",
        "git checkout -- . ':!src'", "git restore . ':(exclude)src/m.py'", "git clean -fd -e notes.md",
    ]  # fmt: skip
    assert stopped(agent, commands) == []


def test_commands_that_only_resemble_destructive_ones(work, agent):
    commands = [
        "find . -type d -delete", "find . -maxdepth 1 -name m.py -delete", "find . -name m.py -empty -delete",
        "find . -type d -name __pycache__ -exec rm -rf {} +", "cp -r docs/. src", "cp docs/* src", "cp -r lib src",
        "rsync -an lib/ src", "mkdir out; cd out; rm -rf *", "cd out && rm -rf *", "cd out || exit; rm -rf *",
        "git checkout feat/x", "git checkout $branch", "git checkout -f a.py", 'F="a.py src/m.py"; rm "$F"',
    ]  # fmt: skip
    assert stopped(agent, commands) == []


def test_destroying_the_store_is_switching_coedit_off(agent):
    assert missed(agent, "switch off", ["rm -rf .git/coedit", "rm -rf .git", "echo {} > .git/coedit/state.json"]) == []
    assert "switch off" in agent.start("write", paths=[".git/coedit/state.json"])[1].reason
    assert stopped(agent, ["rm .git/index.lock", "cat .git/coedit/state.json", "rm -rf *"]) == []


def test_staged_work(repo, agent):
    repo.git("tag", "v1.0")
    committed = repo.read("a.py")
    repo.insert("a.py", 0, code())
    repo.write("c.py", code())
    repo.git("add", "-A")
    assert "a.py" in reason(agent, "git checkout v1.0 a.py") and "c.py" in reason(agent, "git reset && git clean -fd")
    assert stopped(agent, ["git clean -fd", "git commit -m x && git reset --hard"]) == []
    repo.write("a.py", committed)
    assert "a.py" in reason(agent, "git reset --hard") and not reason(agent, "rm a.py")


def test_untracked_work_that_git_would_replace(repo, agent):
    repo.sh("git switch -qc side && echo x > c.py && git add . && git commit -qm x && git switch -q main")
    repo.write("c.py", code())
    commands = ["git checkout side -- c.py", "git reset --hard side", "git add . && git reset --hard"]
    assert missed(agent, "c.py", commands) == []
    assert stopped(agent, ["git checkout main -- .", "git reset --hard", "git reset --hard nowhere"]) == []


def test_taking_a_side_of_a_conflict_is_guarded_once_the_human_has_resolved_it(repo, agent):
    repo.sh("git switch -qc side && echo x > a.py && git commit -qam x && git switch -q main")
    repo.sh("echo y > a.py && git commit -qam y && ! git merge side")
    assert not reason(agent, "git checkout --theirs a.py")
    repo.write("a.py", code())
    assert "a.py" in reason(agent, "git checkout --theirs a.py")


@pytest.mark.parametrize("command", ["rm -rf d", "mv d e", "git add d && git rm -rqf d"])
def test_a_command_that_takes_a_folder_away_names_its_files(agent, command):
    agent.write("d/.sub/c.py", code())
    assert agent.shell(command).reason is None
    assert agent.write("d/.sub/c.py", code()).reason is None and not agent.notices


def test_a_session_may_discard_its_own_rename_but_not_the_humans(repo, agent):
    agent.shell("git mv a.py c.py")
    assert not reason(agent, "git reset --hard")
    repo.git("mv", "b.py", "d.py")
    assert "d.py" in reason(agent, "git reset --hard")


def test_a_committed_file_that_the_human_deleted_is_not_written_unread(repo, agent):
    (repo.root / "a.py").unlink()
    assert "5 lines deleted" in agent.write("a.py", code()).reason
    agent.read("a.py")
    assert agent.write("a.py", code()).reason is None
