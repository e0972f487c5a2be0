"""The agent and a real daemon."""

import pytest

from tests.agent.scripted import Run, bash, call, edit, read, write
from tests.world import code


def test_every_way_of_writing_is_the_agents(repo):
    first, second, third = (line.strip() for line in code(3))
    old = repo.read("a.py")

    def stamp() -> None:
        repo.write("custom.py", code(1))

    chained = [{"old_text": old[1], "new_text": f"{first}\n"}, {"old_text": first[:8], "new_text": "renamed"}]
    patch = f"--- a/a.py\n+++ b/a.py\n@@ -5 +5,2 @@\n {old[4]}+{second}\n"
    steps = [read("a.py"), call("multi_edit", path="a.py", edits=chained), call("apply_patch", patch=patch)]
    steps += [write("new.py", third), bash("echo 'by = shell()' > sh.py"), call("stamp"), call("delete", path="b.py")]
    run = Run(repo, *steps, call("coedit_whose", path="a.py"), prompt="Do it all", tools=[stamp], session="s1")
    assert not any(run.failed), run.results
    assert [repo.whose(name) for name in ("a.py", "new.py", "sh.py", "custom.py")] == [".A...A", "A", "A", "A"]
    assert repo.status().files == {"human": 0, "agent": 5, "unknown": 0}
    agent = repo.lines("new.py")[0].agent
    assert (agent.tool, agent.session, agent.model, agent.prompt) == ("coedit", "s1", "model-x", "Do it all")
    assert run.results[-1].startswith("lines 2-2: agent (coedit, session s1, turn 1)")


def test_the_model_is_told_once_of_a_change_to_a_mentioned_file(repo):
    [line] = code(1)
    steps = lambda: repo.insert("a.py", 0, [line]), read("b.py"), read("b.py")
    run = Run(repo, *steps, prompt="Look at @a.py")
    assert [f"+{line}" in (event.notice or "") for event in run.of("turn_start")] == [False, True, False]
    assert run.script.requests[-1].count(f"+{line.strip()}") == 1


@pytest.mark.parametrize(
    ("answers", "outcome", "kept"),
    [([], "done", True), (["merge"], "done", True), (["allow"], "done", False), (["cancel"], "stopped", True)],
)
def test_the_guard_holds_even_when_permissions_are_bypassed(repo, answers, outcome, kept):
    [line] = code(1)
    run = Run(repo, read("a.py"), lambda: repo.insert("a.py", 0, [line]), write("a.py"), answers=answers)
    assert (run.end.outcome, line in repo.read("a.py")) == (outcome, kept)
    assert all(question.kind == "overwrite" and line in question.detail for question in run.questions)
    assert len(run.questions) == len(answers) and not repo.status().windows
    if not kept:
        repo.coedit("restore", "a.py")
        assert line in repo.read("a.py")


def test_an_edit_whose_text_is_gone_is_told_why(repo):
    [line], old = code(1), repo.read("a.py")[0]
    run = Run(repo, read("a.py"), lambda: repo.insert("a.py", 0, [line], remove=1), edit("a.py", old, "x\n"))
    assert "not in the file" in run.results[1] and f"+{line}" in run.results[1]


def test_a_deletion_and_a_command_are_guarded_too(repo):
    repo.insert("a.py", 0, code(1))
    run = Run(repo, call("delete", path="a.py"), bash("git checkout -- a.py"))
    assert run.failed == [True, True] and repo.whose("a.py") == "H....."


@pytest.mark.parametrize("kind", ["permission", "overwrite"])
def test_a_save_while_a_question_is_open_is_the_humans(repo, kind):
    def save_and_allow():
        repo.insert("b.py", 0, code(1))
        return "allow"

    repo.insert("a.py", 0, code(1))
    command, mode = ("touch f", "default") if kind == "permission" else ("rm a.py", "bypassPermissions")
    run = Run(repo, bash(command), answers=[save_and_allow], mode=mode)
    assert [question.kind for question in run.questions] == [kind]
    assert repo.whose("b.py") == "H....."


def test_allowing_one_overwrite_does_not_allow_a_save_made_meanwhile(repo):
    first, second = code(2)

    def save_and_allow():
        repo.insert("a.py", 0, [second])
        return "allow"

    steps = read("a.py"), lambda: repo.insert("a.py", 0, [first]), write("a.py")
    run = Run(repo, *steps, answers=[save_and_allow, "merge"])
    assert second in run.questions[1].detail and repo.whose("a.py") == "HH....."


def test_edits_of_files_as_people_save_them_are_the_agents(repo):
    files = {"bom": b"\xef\xbb\xbfone = 1\r\ntwo = 2\r\n", "latin": b"one = 'caf\xe9'\ntwo = 2"}
    for name, data in files.items():
        (repo.root / name).write_bytes(data)
    repo.commit()
    steps = [step for name in files for step in (read(name), edit(name, "one", "first"), edit(name, "two = 2", ""))]
    assert not any(Run(repo, *steps).failed)
    assert [repo.whose(name)[0] for name in files] == ["A", "A"]
    assert repo.status().files == {"human": 0, "agent": 2, "unknown": 0}


def test_what_is_saved_after_a_background_job_is_the_humans_again(repo):
    steps = bash("echo 'made = later()' > f.py", background=True), call("job", number=1, wait=30)
    Run(repo, *steps, lambda: repo.insert("a.py", 0, code(1)))
    assert repo.whose("a.py") == "H....." and repo.whose("f.py") in ("A", "?")


def test_a_warning_reaches_the_model(repo):
    repo.configure(overwriteGuard="warn")
    repo.insert("a.py", 0, code(1))
    run = Run(repo, write("a.py"))
    assert run.failed == [False] and "a.py" in run.of("turn_start")[1].notice


def test_the_agent_carries_on_when_the_daemon_dies(repo):
    run = Run(repo, read("a.py"), repo.kill_daemon, write("f.py"))
    assert run.failed == [False, False] and repo.read("f.py") == ["new\n"]
