"""The chat, in a real terminal."""

import os
import signal
from contextlib import contextmanager

import pexpect

from tests.agent.provider import LAST_WORDS, Refusal
from tests.agent.scripted import bash, is_running, read, write
from tests.hosts.real.terminal import COLUMNS, ENTER, ROWS, Terminal
from tests.world import code, wait_for

CTRL_C, LEFT = "\x03", "\x1b[D"


class Chat(Terminal):
    def answer(self, prompt, keys):
        """Type once the cursor waits behind `prompt`."""
        self.until(lambda text: text.rstrip().endswith(prompt))
        before = self.text
        self.press(keys, ENTER)
        self.until(lambda text: text != before)

    def status(self):
        self.child.expect(pexpect.EOF)
        return self.child.wait()


@contextmanager
def chat(repo, provider, *options):
    env = {**os.environ, "TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1"}
    arguments = ["agent", "--base-url", provider.url, *options]
    child = pexpect.spawn("coedit", arguments, cwd=repo.root, env=env, dimensions=(ROWS, COLUMNS))
    try:
        yield Chat(child)
    finally:
        child.close(force=True)


def test_a_chat_asks_guards_and_shows_whose(repo, provider):
    [line] = code(1)
    provider.steps += [read("a.py"), lambda: repo.insert("a.py", 0, [line]), write("a.py"), write("f.py")]
    with chat(repo, provider) as screen:
        screen.expect("no sandbox")
        screen.answer(">", f"helo{LEFT}l")
        screen.answer("(Enter: n)", "y")
        screen.expect("[r] re-read and merge  [a] allow anyway  [c] cancel")
        screen.answer("(Enter: r)", "")
        screen.answer("(Enter: n)", "y")
        screen.expect(LAST_WORDS)
        screen.expect("✍")
        assert '"hello"' in provider.requests[0] and "● read a.py" in screen.text
        assert "write: the model is told to re-read" in screen.text
        assert (repo.whose("a.py"), repo.whose("f.py")) == ("H.....", "A")
        screen.answer(">", "/whose f.py")
        screen.expect("🟪")
        screen.answer(">", ":q")
        assert screen.status() == 0


def test_ctrl_c_stops_a_turn_then_leaves_and_an_error_does_neither(plain, provider):
    provider.steps += [bash("echo $$ > part; mv part pid; exec sleep 60"), Refusal(401)]
    with chat(plain, provider, "--mode", "bypassPermissions") as screen:
        screen.answer(">", "first words")
        wait_for((plain.root / "pid").exists)
        screen.press(CTRL_C)
        screen.expect("Stopped.")
        assert not is_running(plain, "pid")
        screen.answer(">", "again")
        screen.expect("refused the key")
        screen.answer(">", "once more")
        screen.until(lambda text: LAST_WORDS in text and text.rstrip().endswith(">"))
        screen.press(CTRL_C)
        assert screen.status() == 0
    assert "first words" in provider.requests[-1]


def test_trust_is_asked_for_and_a_hang_up_ends_the_commands(plain, provider):
    plain.write(".claude/settings.json", ['{"permissions": {"allow": ["Bash"]}}'])
    provider.steps += [bash("echo $$ > part; mv part pid; exec sleep 60", background=True)]
    with chat(plain, provider) as screen:
        screen.expect("allow Bash")
        screen.answer("(Enter: n)", "y")
        screen.answer(">", "go")
        screen.expect(LAST_WORDS)
        wait_for((plain.root / "pid").exists)
        screen.child.kill(signal.SIGHUP)
        assert screen.status() and not is_running(plain, "pid")
