import pytest

from tests.editor.client import Editor
from tests.world import code, wait_for


@pytest.fixture
def editor(repo):
    with Editor(repo) as editor:
        editor.open("a.py")
        yield editor


def may_edit(agent, path="a.py"):
    agent.read(path)
    call, reply = agent.start("edit", paths=[path])
    agent.send("tool_cancel", **call)
    return reply.decision == "allow"


def test_typing_is_observed_and_a_paste_is_inferred(repo, editor):
    editor.type("a.py", 0, *code())
    editor.change("a.py", 6, code(4))
    editor.save("a.py")
    assert repo.whose("a.py") == "H.....HHHH"
    assert [line.line for line in repo.lines("a.py") if line.observed] == [1]


def test_typing_during_a_command_is_not_the_agents(repo, agent, editor):
    with agent.window():
        editor.type("a.py", 0, *code())
        editor.save("a.py")
        repo.insert("a.py", 6, code())
    assert repo.whose("a.py") == "?.....A"


def test_a_reload_claims_nothing_and_guards_nothing(repo, agent, editor):
    with agent.window():
        repo.insert("a.py", 0, code(2))
        editor.reload("a.py")
        editor.settle("a.py")
    editor.save("a.py")
    assert repo.whose("a.py") == "AA....."
    assert may_edit(agent)


@pytest.mark.parametrize("ending", ["save", "close", "crash"])
def test_unsaved_typing_is_guarded_until(ending, agent, editor):
    editor.type("a.py", 0, *code())
    wait_for(lambda: not may_edit(agent))
    assert may_edit(agent, "b.py")
    editor.__exit__() if ending == "crash" else getattr(editor, ending)("a.py")
    wait_for(lambda: may_edit(agent))


def test_a_restarted_daemon_is_told_of_unsaved_typing_again(repo, agent, editor):
    editor.type("a.py", 0, *code())
    repo.kill_daemon()
    wait_for(lambda: not may_edit(agent))


def test_a_frozen_daemon_stops_neither_typing_nor_saving(repo, editor):
    with repo.frozen_daemon():
        for line in code(200):
            editor.change("a.py", 0, [line])
        editor.save("a.py")
    assert repo.whose("a.py") == "H" * 200 + "....."


@pytest.mark.parametrize(
    "encoding, ending", [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("latin-1", "\n"), ("shift-jis", "\n")]
)
def test_an_open_file_is_not_unsaved_for_the_way_it_is_stored(encoding, ending, repo, agent, editor):
    lines = [f"{line}{ending}" for line in ("ソース = 1" if encoding == "shift-jis" else "café = 1", "two = 2")]
    (repo.root / "c.py").write_bytes("".join(lines).encode(encoding))
    repo.commit()
    editor.open("c.py", lines)
    editor.settle("c.py")
    assert may_edit(agent, "c.py")
    assert editor.markers("c.py") == {}


def test_files_that_coedit_does_not_follow_are_left_alone(world, repo, editor):
    plain = world.repo("plain", install=False)
    repo.write(".gitignore", [".env\n"])
    repo.write(".env", ["KEY=1\n"])
    for path in (".env", ".git/COMMIT_EDITMSG", "../plain/a.py", "../nowhere.txt"):
        editor.open(path, ["first\n"])
        editor.change(path, 1, ["swordfish\n"])
        editor.settle(path)
        assert (editor.markers(path), editor.hover(path, 0)) == ({}, None)
        editor.close(path)
    assert not editor.messages()
    assert not (plain.root / ".git/coedit").exists()
