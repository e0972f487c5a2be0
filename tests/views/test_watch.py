import os
import time

import pexpect
import pyte

from tests.world import code


def test_the_pane_lists_files_windows_blocks_losses_and_changes(repo, agent):
    repo.configure(overwriteGuard="block")
    repo.insert("a.py", 0, code(2))
    repo.insert("b.py", 0, code())
    assert agent.write("a.py", code()).decision == "block"
    with agent.window():
        repo.insert("b.py", 0, code(3), remove=1)
    with agent.window(command="make [bold]\x1b[31mall"):
        output = repo.coedit("watch")
    footer, *sections = output.split("\n\n")
    sections = {section.split()[0]: " ".join(section.split()) for section in sections}
    assert footer == repo.status().footer
    assert "a.py human 2" in sections["Changed"] and "b.py agent 3" in sections["Changed"]
    assert "make [bold]\\x1b[31mall scripted · model-x" in sections["Open"]
    assert "block a.py" in sections["Blocks"]
    assert "b.py 1 line" in sections["Losses"]
    assert "agent b.py +3 -1 shell" in sections["Recent"]


def test_it_follows_changes_within_a_small_terminal_and_ends_on_ctrl_c(repo, agent):
    screen = pyte.Screen(50, 14)
    stream = pyte.ByteStream(screen)
    terminal = pexpect.spawn("coedit watch", cwd=repo.root, env={**os.environ, "TERM": "xterm"}, dimensions=(14, 50))

    def see(*texts):
        deadline = time.monotonic() + 30
        while not all(text in "\n".join(screen.display) for text in texts):
            assert time.monotonic() < deadline, "\n".join(screen.display)
            stream.feed(terminal.read_nonblocking(65536, 20))

    try:
        see("No uncommitted changes.")
        with agent.window():
            for number in range(30):
                repo.write(f"[red]{number}.py", code())
        see("of 30", "[red]0.py", "agent 1", "Recent changes")
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0
    finally:
        terminal.close(force=True)
