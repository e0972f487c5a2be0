import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from coedit import CoeditError, hosts
from coedit.locations import shipped
from tests.hosts.recorded import SETTINGS

CLAUDE = SETTINGS["claude"]
THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
THEIRS = json.dumps({"név": "é", "hooks": {"PreToolUse": [THEIR_HOOK]}}, indent=4, ensure_ascii=False) + "\n"


@pytest.fixture
def repo(world, tmp_path, monkeypatch):
    """With no daemon, and none of the tester's own agents on PATH."""
    repo = world.repo("the user's repo", install=False)
    (tmp_path / "bin").mkdir()
    for name in ("git", "sh", "cat"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return repo


def snapshot(repo):
    paths = [*repo.root.rglob("*"), *Path.home().rglob("*")]
    store = Path(repo.location.store)
    return {path: path.is_file() and path.read_bytes() for path in paths if not path.is_relative_to(store)}


def settings(repo, path=CLAUDE):
    return json.loads((repo.root / path).read_bytes())


def levels(repo):
    return [finding.level for finding in hosts.check(repo.location)]


@pytest.mark.parametrize("host", hosts.NAMES)
def test_wiring_shows_in_no_diff_can_be_repeated_and_is_undone(repo, host):
    before = snapshot(repo)
    hosts.install(host, repo.location)
    wired = snapshot(repo)
    assert wired != before
    assert levels(repo) == ["warn" if host == "codex" else "ok"]
    hosts.install(host, repo.location)
    assert snapshot(repo) == wired
    assert repo.git("--no-optional-locks", "status", "--porcelain") == ""
    hosts.uninstall(repo.location)
    assert snapshot(repo) == before


@pytest.mark.parametrize(
    "text",
    [THEIRS, "\ufeff" + THEIRS, THEIRS.replace("\n", "\r\n"), THEIRS.replace("    ", "\t"), THEIRS.replace("\n", "")],
    ids=["plain", "bom", "crlf", "tabs", "one line"],
)
def test_the_users_settings_stay_first_and_come_back_byte_for_byte(repo, text):
    repo.write(CLAUDE, [text])
    hosts.install("claude", repo.location)
    assert settings(repo)["név"] == "é"
    assert settings(repo)["hooks"]["PreToolUse"][:-1] == [THEIR_HOOK]
    hosts.uninstall(repo.location)
    assert (repo.root / CLAUDE).read_bytes() == text.encode()


@pytest.mark.parametrize("text", ["", "\n", '{"half": "\\ud83d"}'])
def test_an_odd_but_valid_file_is_wired_and_restored(repo, text):
    repo.write(CLAUDE, [text])
    hosts.install("claude", repo.location)
    assert "Stop" in settings(repo)["hooks"]
    hosts.uninstall(repo.location)
    assert (repo.root / CLAUDE).read_text() == text


def test_what_the_user_adds_later_outlives_a_reinstall_and_uninstall(repo):
    hosts.install("claude", repo.location)
    edited = settings(repo)
    edited["permissions"]["allow"].append("Bash(make)")
    edited["hooks"]["Stop"].append(THEIR_HOOK)
    repo.write(CLAUDE, [json.dumps(edited)])
    hosts.install("claude", repo.location)
    assert settings(repo) == edited
    hosts.uninstall(repo.location)
    assert settings(repo) == {"permissions": {"allow": ["Bash(make)"]}, "hooks": {"Stop": [THEIR_HOOK]}}


@pytest.mark.parametrize(
    ("host", "path", "content", "cause"),
    [
        ("claude", CLAUDE, b'{"a": 1,}', "not valid JSON"),
        ("claude", CLAUDE, b"[]", "not a JSON object"),
        ("claude", CLAUDE, b'{"hooks": []}', '"hooks" is not an object'),
        ("claude", CLAUDE, b'{"hooks": {"Stop": 1}}', '"Stop" is not a list'),
        ("claude", CLAUDE, "{}".encode("utf-16"), "UTF-8"),
        ("gemini", SETTINGS["gemini"], b"{\n// mine\n}", "line 2 has a comment"),
        ("codex", ".codex/config.toml", b"model = ", "not valid TOML"),
        ("cursor", ".cursor/mcp.json", b"{", "not valid JSON"),
    ],
)
def test_a_file_that_does_not_parse_is_named_and_nothing_is_changed(repo, host, path, content, cause):
    repo.write(path, [content.decode(errors="surrogateescape")])
    before = snapshot(repo)
    with pytest.raises(CoeditError, match=f"{path} was left as it is: .*{cause}"):
        hosts.install(host, repo.location)
    assert snapshot(repo) == before


def test_a_file_broken_since_is_left_and_unwired_once_it_is_mended(repo):
    hosts.install("claude", repo.location)
    wired = repo.read(CLAUDE)
    repo.write(CLAUDE, [*wired, "oops"])
    assert levels(repo) == ["fail"]
    assert CLAUDE in hosts.uninstall(repo.location)[-1]
    assert repo.read(CLAUDE) == [*wired, "oops"]
    repo.write(CLAUDE, wired)
    hosts.uninstall(repo.location)
    assert not (repo.root / CLAUDE).exists()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_codex_config_keeps_its_comments_and_loses_all_of_coedits_table(repo, end):
    path, theirs = ".codex/config.toml", '# mine\nmodel = "x"\n\n[mcp_servers.db] # too\ncommand = "db"\n'
    repo.write(path, [theirs.replace("\n", end)])
    hosts.install("codex", repo.location)
    assert "".join(repo.read(path)).startswith(theirs.replace("\n", end))
    repo.write(path, [*repo.read(path), f"startup_timeout_sec = 20{end}"])
    hosts.install("codex", repo.location)
    assert tomllib.loads("".join(repo.read(path)))["mcp_servers"]["coedit"]["startup_timeout_sec"] == 20
    hosts.uninstall(repo.location)
    assert "".join(repo.read(path)).rstrip() == theirs.replace("\n", end).rstrip()


def test_a_command_of_the_users_own_stays_even_if_it_mentions_coedit(repo):
    path, theirs = ".claude/commands/whose.md", ["Run coedit blame $ARGUMENTS\n"]
    repo.write(path, theirs)
    assert any("your own" in line for line in hosts.install("claude", repo.location))
    assert repo.read(path) == theirs
    hosts.uninstall(repo.location)
    assert repo.read(path) == theirs


def test_a_linked_private_settings_file_stays_linked_and_private(repo):
    target = Path.home() / "dotfiles.json"
    target.write_text(THEIRS)
    target.chmod(0o600)
    (repo.root / ".claude").mkdir()
    (repo.root / CLAUDE).symlink_to(target)
    hosts.install("claude", repo.location)
    assert (repo.root / CLAUDE).is_symlink() and "client.py" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_shared_settings_file_comes_with_a_warning(repo):
    repo.write(SETTINGS["gemini"], ["{}"])
    repo.commit()
    assert any("out of your commits" in line for line in hosts.install("gemini", repo.location))


@pytest.mark.parametrize("place", [CLAUDE, ".claude/settings.json", "../home/.claude/settings.json"])
def test_the_users_status_line_still_runs_with_its_input(repo, place):
    repo.write(
        place, [json.dumps({"statusLine": {"type": "command", "command": "echo 'mine:' $(cat) # c", "padding": 2}})]
    )
    for _ in range(2):
        hosts.install("claude", repo.location)
    line = settings(repo)["statusLine"]
    assert (repo.sh(line["command"], stdin="input"), line["padding"]) == ("mine: input\n", 2)
    assert "refreshInterval" not in line


@pytest.mark.parametrize("host", ["pi", "claude", "codex"])
def test_a_moved_repository_is_found_out_and_mended(world, repo, host):
    hosts.install(host, repo.location)
    moved = world.folder_at("moved")
    os.replace(repo.root, moved.root)
    assert levels(moved) == ["fail"]
    hosts.install(host, moved.location)
    assert "fail" not in levels(moved)
    assert not any(b"'s repo" in (text or b"") for text in snapshot(moved).values())


def test_uninstalling_a_copy_leaves_the_original_wired(world, repo):
    hosts.install("pi", repo.location)
    copy = world.folder_at("copy")
    shutil.copytree(repo.root, copy.root, dirs_exist_ok=True)
    hosts.uninstall(copy.location)
    assert levels(repo) == ["ok"]


def test_each_worktree_is_wired_by_itself_and_all_are_unwired_together(world, repo):
    repo.git("worktree", "add", "-q", "../linked")
    linked = world.folder_at("linked")
    hosts.install("claude", repo.location)
    assert levels(linked) == ["warn"]
    hosts.install("claude", linked.location)
    assert levels(linked) == levels(repo) == ["ok"]
    hosts.uninstall(repo.location)
    assert not (linked.root / ".claude").exists() and not (repo.root / ".claude").exists()


@pytest.mark.parametrize("host", SETTINGS)
@pytest.mark.parametrize("part", [sys.executable, shipped("client.py")], ids=["python", "coedit"])
def test_with_coedit_deleted_a_hook_succeeds_in_silence(repo, host, part):
    hosts.install(host, repo.location)
    for [entry] in settings(repo, SETTINGS[host])["hooks"].values():
        command = entry.get("hooks", [entry])[0]["command"]
        done = repo.run("sh", "-c", command.replace(part, "/gone"), stdin="{}")
        assert part in command and (done.stdout, done.stderr) == ("", "")


def test_agents_in_use_are_found_until_they_are_wired(repo, tmp_path):
    assert hosts.detected(repo.location) == []
    (Path.home() / ".gemini").mkdir()
    (tmp_path / "bin/pi").touch(0o755)
    assert hosts.detected(repo.location) == ["pi", "gemini"]
    hosts.install("gemini", repo.location)
    assert hosts.detected(repo.location) == ["pi"]


def test_doctor_says_when_claude_has_hooks_switched_off(repo):
    repo.write(CLAUDE, ['{"disableAllHooks": true}'])
    hosts.install("claude", repo.location)
    assert "disableAllHooks" in hosts.check(repo.location)[0].remedy


def test_doctor_explains_codex_hook_trust(repo):
    hosts.install("codex", repo.location)
    assert "/hooks" in hosts.check(repo.location)[0].remedy


def test_an_unknown_agent_is_refused_with_the_choices(repo):
    with pytest.raises(CoeditError, match="pi, claude"):
        hosts.install("os", repo.location)
