import os
import random

import pytest

from coedit import CoeditError
from coedit.events import parse
from coedit.store import secrets, versions
from coedit.store.database import Store
from tests.world import code

KEY = "ghp_" + "a1B2" * 9


def stored_bytes(repo):
    store = Store.for_reading(repo.location)
    contents = [versions.content(store, id) for (id,) in store.all("SELECT id FROM contents")]
    store.db.close()
    return b"".join([*contents, *(f.read_bytes() for f in (repo.root / ".git/coedit").rglob("*") if f.is_file())])


def test_only_the_owner_can_reach_the_store_and_the_socket(repo):
    for folder in (repo.location.store, os.path.dirname(repo.status().daemon.socket)):
        assert os.stat(folder).st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use {} for it", KEY),
        ("key {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("key {}", "sk-ant-api03-" + "x1" * 20),
        ("slack {}", "xoxb-" + "123456789012-1234567890123-abcdefghijklmnopqrstuvwx"),
        ("curl -H 'Authorization: Bearer {}' x", "opaque-credential"),
        ("DB_PASSWORD={} make", "hunter-two"),
        ("git clone https://me:{}@example.com/x", "hunter-two"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}", "MIIEowIBAAKCAQEA"),
        ("x" * 185 + " {}", KEY),
    ],
)
def test_secrets_are_masked_whole(text, secret):
    masked = secrets.excerpt(text.format(secret), 200)
    assert secrets.MASK in masked and secret[-10:] not in masked and secret[:10] not in masked


def test_plain_requests_are_left_as_they_are():
    text = "Fix the token parser in src/auth.py and explain the password rules, as in commit 3f2a9c1."
    assert secrets.excerpt(text, 200) == text


def test_no_secret_in_a_prompt_or_command_is_stored_even_from_a_missed_event(repo, agent):
    agent.send("prompt", prompt=f"deploy with {KEY}")
    agent.shell(f"TOKEN={KEY} true; echo x >> a.py")
    with repo.frozen_daemon():
        agent.start("shell", command=f"deploy {KEY}")
        assert KEY.encode() not in stored_bytes(repo)
    assert repo.lines("a.py")[5].agent.prompt == "deploy with [masked]" and KEY.encode() not in stored_bytes(repo)
    repo.configure(promptExcerpts=False)
    agent.send("prompt", prompt="a private request")
    assert b"private request" not in stored_bytes(repo)


def test_nothing_outside_the_repository_is_read(world, repo, agent):
    repo.write("src/secret", code())
    repo.commit()
    outside = world.folder_at("outside")
    outside.write("secret", ["top secret\n"])
    agent.shell("rm -r src; ln -s ../outside src; ln -s ../outside/secret link")
    for path in ("../outside/secret", "src/secret", "link", ".git/config"):
        agent.read(path)
        agent.call("edit", lambda: None, paths=[path])
        agent.shell(f"cat {path}")
        repo.editor(path, ["typed\n"])
        assert "top secret" not in repo.refusal("whose", path) + repo.refusal("restore", path)
    assert b"top secret" not in stored_bytes(repo) and b"[core]" not in stored_bytes(repo)


def test_any_event_is_answered_or_refused_in_one_line(repo):
    chance, answered = random.Random(0), 0
    junk = [
        None,
        "",
        "a.py",
        "\0",
        "\ud800",
        "..",
        "/",
        "x" * 5000,
        "a.py/b",
        0,
        -1,
        1e308,
        True,
        [],
        [""],
        [1, 2],
        [5, -9],
        ["a.py"],
        ["."],
        ["\udce9"],
        ["x" * 300],
        {},
        "rm -rf .",
    ]
    for _ in range(600):
        event = {
            "event": chance.choice(
                ["prompt", "context", "tool_start", "tool_end", "tool_cancel", "editor", "turn_end"]
            ),
            "tool": chance.choice(["read", "edit", "write", "shell", "other"]),
            "cwd": str(repo.root),
            "agent": "x",
            "session": "s",
            "call": "c",
            "paths": ["a.py"],
            "path": "a.py",
            "text": "",
        }
        fields = [*event, "command", "new_text", "range", "prompt", "model", "subagent", "duration_ms", "pid"]
        event |= {field: chance.choice(junk) for field in chance.sample(fields, 2)}
        try:
            parse(event)
        except CoeditError as error:
            assert "\n" not in str(error)
        else:
            answered += repo.agent().send(**event).decision in ("allow", "ask")
    assert answered > 100 and not repo.status().warnings
