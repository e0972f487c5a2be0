"""Whatever goes wrong, the agent and git keep working and nothing recorded is lost."""

import json
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from coedit import CoeditError, client
from coedit.setup import install
from tests.world import Repo, code, wait_for


def database(repo):
    return closing(sqlite3.connect(repo.location.file("store.db")))


def in_namespace(repo, script):
    """Runs a script as root of its own user and mount namespaces, with a daemon of its own."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    install.stop(repo.location)
    event = '{"event":"tool_%s","cwd":".","agent":"x","session":"s","call":"%s","tool":"write","paths":["%s"]}'
    prelude = f"""
        edge() {{ printf '{event}' $1 $2 $2 | coedit hook generic; }}
        write() {{ edge start $1 && echo "agent's $1" > $1 && edge end $1; }}
        trap 'coedit daemon stop' EXIT; set -e
    """
    return repo.run(*unshare, "sh", "-c", prelude + script).stdout


def test_what_a_frozen_daemon_missed_is_unknown_and_doctor_says_so(repo, agent):
    repo.insert("a.py", 0, code())
    repo.status()
    with repo.frozen_daemon():
        assert agent.write("a.py", code()).decision == "allow"
    repo.insert("b.py", 0, code())
    assert (repo.whose("a.py"), repo.whose("b.py")) == ("?", "H.....")
    assert "2 from generic missed" in repo.coedit("doctor") and repo.status().losses


def test_a_loss_in_a_call_whose_start_was_never_heard_can_be_restored(repo, agent):
    repo.write("c.py", mine := code())
    repo.status()
    agent.send("prompt")
    repo.write("c.py", theirs := code())
    repo.status()
    assert "coedit restore" in agent.send("tool_end", call="1", tool="shell", command="make").note
    repo.coedit("restore", "c.py")
    assert repo.read("c.py") == mine + theirs


def test_a_window_outlives_the_daemon_and_changes_while_it_is_down_are_unknown(repo, agent):
    with agent.window():
        repo.kill_daemon()
        repo.insert("a.py", 0, code())
    repo.kill_daemon()
    repo.insert("a.py", 0, code())
    assert repo.whose("a.py") == "?A....."


@pytest.mark.timeout(0)
def test_no_acknowledged_event_is_lost_to_sigkill(repo):
    """PYTEST_KILLS=200 gives the long run."""
    chance, done, acknowledged = random.Random(1), threading.Event(), {}

    def work(name):
        fields = {"cwd": str(repo.root), "agent": "x", "session": name, "tool": "edit", "paths": [name]}
        lines = []
        while not done.is_set():
            call, (line,) = {**fields, "call": str(len(lines))}, code()
            heard = client.deliver("generic", {**call, "event": "tool_start"})
            repo.write(f"{name}.new", lines := [*lines, line])
            os.replace(repo.root / f"{name}.new", repo.root / name)
            if client.deliver("generic", {**call, "event": "tool_end"}) and heard:
                acknowledged[line.strip()] = name

    (repo.root / ".git/info/exclude").write_text("*.new\n")
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work, name) for name in ("one", "two", "three")]
        try:
            for _ in range(int(os.environ.get("PYTEST_KILLS", 5))):
                pid = wait_for(lambda: repo.daemon_answers() and install.daemon_pid(repo.location))
                time.sleep(chance.random() * 0.4)
                os.kill(pid, signal.SIGKILL)
                wait_for(lambda: install.daemon_pid(repo.location) != pid)  # noqa: B023
                with database(repo) as db:
                    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        finally:
            done.set()
    assert [worker.result() for worker in workers] == [None] * 3
    found = {line.text: line for name in ("one", "two", "three") for line in repo.lines(name)}
    assert acknowledged and all(line.origin != "human" for line in found.values())
    assert {text: found[text].agent and found[text].agent.session for text in acknowledged} == acknowledged
    print(f"{len(acknowledged)} acknowledged edits of {len(found)}")


@pytest.mark.faulty
@pytest.mark.parametrize("offset", [0, 4096])
def test_a_corrupt_database_is_set_aside_and_reported(repo, agent, offset):
    agent.insert("a.py", 0, code())
    install.stop(repo.location)
    file = repo.root / ".git/coedit/store.db"
    file.write_bytes(spoiled := file.read_bytes()[:offset].ljust(file.stat().st_size, b"x"))
    assert repo.whose("a.py") == "?....."
    agent.insert("a.py", 0, code())
    assert repo.whose("a.py") == "A?....." and "corrupt" in repo.coedit("doctor") and "corrupt" in repo.coedit("status")
    assert [each.read_bytes() for each in file.parent.glob("corrupt-*.db")] == [spoiled]


def test_a_store_from_a_newer_version_is_refused_untouched(repo, agent):
    install.stop(repo.location)
    with database(repo) as db:
        db.execute("PRAGMA user_version = 99")
    before = (repo.root / ".git/coedit/store.db").read_bytes()
    assert agent.write("a.py", code()).decision == "allow"
    repo.commit()
    assert "newer" in repo.refusal("daemon", "start") and "newer" in repo.refusal("whose", "a.py")
    assert repo.blame("a.py") == "-" and (repo.root / ".git/coedit/store.db").read_bytes() == before


@pytest.mark.faulty
def test_a_full_disk_stops_nothing_and_recording_resumes(repo):
    said = in_namespace(repo, """
        cp -a .git/coedit ../kept; mount -t tmpfs -o size=2m,mode=700 none .git/coedit; cp -a ../kept/. .git/coedit
        write early; cat /dev/zero > .git/coedit/filler 2>/dev/null || true
        write during; git add -A; git commit -qm during; coedit status
        rm .git/coedit/filler; write late
        for file in early during late; do coedit blame $file; done
    """)  # fmt: skip
    assert said.count('"allow"') == 6 and "could not be recorded" in said
    assert [row.split()[1] for row in said.splitlines() if "│" in row] == ["agent", "unknown", "agent"]


def test_a_read_only_store_still_answers_queries(repo, agent):
    agent.insert("a.py", 0, code())
    said = in_namespace(repo, """
        mount --bind .git/coedit .git/coedit; mount -o remount,ro,bind .git/coedit
        write c.py; git add c.py; git commit -qm c; coedit whose a.py; coedit doctor || true
    """)  # fmt: skip
    assert said.count('"allow"') == 2 and "1 agent" in said and "read-only" in said


def test_with_no_inotify_watches_left_it_scans(repo):
    said = in_namespace(repo, """
        echo 2 > /proc/sys/user/max_inotify_watches || { echo cannot; exit; }
        write c.py; echo mine >> c.py; coedit whose c.py; coedit doctor
    """)  # fmt: skip
    if "cannot" in said:
        pytest.skip("needs a writable /proc/sys/user")
    assert "1 human · 🟪 1 agent" in said and "max_user_watches" in said


def test_a_stale_socket_a_stalled_client_and_a_rush_to_start(repo):
    repo.kill_daemon()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: repo.agent(f"s{n}").write(f"f{n}", code()), range(6)))
    with socket.socket(socket.AF_UNIX) as stalled:
        stalled.connect(repo.location.socket())
        stalled.sendall(b'{"event": "prom')
        assert [repo.lines(f"f{n}")[0].agent.session for n in range(6)] == [f"s{n}" for n in range(6)]
        stalled.sendall(b'\n{"event": "context", "cwd": ".", "agent": "x", "session": "s"}\n')
        with stalled.makefile() as replies:
            assert "error" in json.loads(replies.readline()) and json.loads(replies.readline())["decision"] == "allow"


def test_a_hung_daemon_can_be_stopped(repo):
    os.kill(repo.status().daemon.pid, signal.SIGSTOP)
    assert "stopped" in repo.coedit("daemon", "stop") and repo.status().daemon.running


def test_a_moved_or_copied_repository_keeps_its_lines_and_a_deleted_one_ends_its_daemon(world, repo, agent):
    agent.insert("a.py", 0, code())
    repo.root.rename(world.folder / "moved")
    moved = world.folder_at("moved")
    moved.agent().insert("a.py", 0, code())
    shutil.copytree(moved.root, world.folder / "copy", symlinks=True)
    copy = world.folder_at("copy")
    copy.agent().insert("a.py", 0, code())
    assert (moved.whose("a.py"), copy.whose("a.py")) == ("AA.....", "AAA.....")
    private = os.path.dirname(copy.status().daemon.socket)
    shutil.rmtree(copy.root)
    wait_for(lambda: not os.path.exists(private))


def test_a_newer_install_replaces_the_daemon(repo, monkeypatch):
    repo.insert("a.py", 0, code())
    old, newer = repo.status().daemon.pid, iter([[999]])
    with monkeypatch.context() as patch, suppress(CoeditError):
        patch.setattr(client, "build", lambda: next(newer))
        client.call(repo.location, "ping", start=False)
    assert repo.status().daemon.pid != old and repo.whose("a.py") == "H....."


def test_it_runs_in_the_foreground_and_only_once(repo):
    assert "already running" in repo.refusal("daemon", "run")
    install.stop(repo.location)
    with subprocess.Popen(["coedit", "daemon", "run"], cwd=repo.root, stdout=subprocess.PIPE) as daemon:
        daemon.stdout.readline()
        assert repo.status().daemon.pid == daemon.pid
        daemon.send_signal(signal.SIGINT)
        assert daemon.wait() == 0


def test_a_submodule_is_left_to_itself(world, repo, agent):
    world.repo("library", install=False)
    agent.shell("git submodule add -q ../library lib")
    repo.commit()
    agent.shell("echo more >> lib/a.py; echo more >> a.py")
    assert [file.path for file in repo.status().changed] == ["a.py"]
    inner = world.install(world.folder_at("repo/lib"))
    agent.insert("lib/b.py", 0, code())
    inner.commit()
    assert inner.blame("b.py") == "A-----"


def test_a_partial_clone_and_a_sparse_checkout(world, repo):
    repo.write("far/c.py", code())
    repo.commit()
    world.publish(repo)
    Repo(world.folder / "origin.git").git("config", "uploadpack.allowFilter", "true")
    clone = world.clone("partial", "--filter=blob:none", "--sparse")
    clone.agent().shell("echo more >> a.py; git sparse-checkout set --sparse-index far; echo more >> far/c.py")
    clone.commit()
    clone.git("sparse-checkout", "set", "other")
    assert (clone.blame("a.py"), clone.blame("far/c.py", "HEAD"), clone.status().footer) == ("-----A", "-A", "")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_files_count_as_changed_and_have_no_lines(repo, agent):
    repo.sh("git lfs install --local --skip-repo && git lfs track '*.csv' && echo 1 > data.csv")
    repo.commit()
    assert repo.status().footer == ""
    agent.shell("echo 2 >> data.csv")
    assert repo.status().files["agent"] == 1 and "LFS" in repo.refusal("whose", "data.csv")
    repo.commit()
    assert repo.status().footer == "" and repo.blame("a.py") == "-----"


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_input_past_the_limits_is_refused_within_a_memory_cap(repo):
    install.stop(repo.location)
    with open(repo.root / "huge.sql", "wb") as file:
        file.truncate(8 << 30)
    capped = "ulimit -d 400000; "
    assert "maxFileBytes" in repo.run("sh", "-c", capped + "coedit whose huge.sql", check=False).stderr
    done = repo.run("sh", "-c", capped + "coedit hook generic < huge.sql", check=False)
    assert done.returncode == 1 and "limit" in done.stderr
    with socket.socket(socket.AF_UNIX) as connection, suppress(BrokenPipeError):
        connection.connect(repo.location.socket())
        connection.sendall(b"x" * (client.MAX_EVENT_BYTES + 1))
        assert b"limit" in connection.recv(1000)
    assert repo.whose("a.py") == "....."
