"""`coedit run`."""

import subprocess

from tests.world import code


def run(repo, *argv, **options):
    return repo.run("coedit", "run", "--agent", "fixer", "--model", "m1", "--", *argv, check=False, **options)


def test_what_the_command_writes_is_the_agents_and_its_streams_and_status_are_its_own(repo):
    repo.insert("a.py", 5, code())
    done = run(repo, "sh", "-c", "cat >> a.py; echo out; exit 3", stdin=code()[0])
    repo.insert("a.py", 7, code())
    assert (done.returncode, done.stdout, done.stderr) == (3, "out\n", "")
    assert repo.whose("a.py") == ".....HAH"
    agent = repo.lines("a.py")[6].agent
    assert (agent.tool, agent.model) == ("fixer", "m1")


def test_the_user_hears_of_their_lines_that_it_overwrote(repo):
    human = code()
    repo.insert("a.py", 0, human)
    assert "coedit restore" in run(repo, "sh", "-c", "echo 'all = gone' > a.py").stderr
    repo.coedit("restore", "a.py")
    assert human[0] in repo.read("a.py")


def test_a_command_that_is_missing_leaves_no_window_open(repo):
    done = run(repo, "no-such-tool")
    assert done.returncode == 127 and "no-such-tool" in done.stderr
    assert repo.status().windows == []


def test_a_terminated_run_stops_its_command_and_keeps_its_lines(repo):
    argv = ["coedit", "run", "--agent", "fixer", "sh", "-c", "echo 'x = 1' > new.py; echo ready; exec sleep 60"]
    with subprocess.Popen(argv, cwd=repo.root, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
    assert process.returncode == 143
    assert (repo.whose("new.py"), repo.status().windows) == ("A", [])


def test_without_an_install_nothing_runs(world):
    repo = world.repo(install=False)
    assert "coedit install" in repo.refusal("run", "--agent", "fixer", "--", "touch", "made")
    assert not (repo.root / "made").exists()
