"""A program in a real pseudo-terminal, read as the screen that a person would see."""

from contextlib import contextmanager, suppress

import pexpect
import pyte

from tests.world import wait_for

ROWS, COLUMNS = 60, 160
ENTER, DOWN, ESCAPE = "\r", "\x1b[B", "\x1b"


class Screen(pyte.Screen):
    def __init__(self):
        super().__init__(COLUMNS, ROWS)

    def draw(self, data):
        """pyte drops the rest of the text at an emoji's variation selector."""
        super().draw(data.replace("\ufe0f", ""))

    def select_graphic_rendition(self, *_, **__):
        """Colours do not matter here, and pyte fails on the private form."""

    def report_device_status(self, *_, **__):
        """pyte fails on the private form of this query, which needs no answer."""


class Terminal:
    def __init__(self, child):
        self.child, self.screen = child, Screen()
        self.stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        with suppress(pexpect.TIMEOUT):
            while True:
                self.stream.feed(self.child.read_nonblocking(1 << 16, timeout=0.02))
        rows = (self.screen.buffer[row] for row in range(ROWS))
        return "\n".join("".join(row[column].data for column in range(COLUMNS)).rstrip() for row in rows)

    def until(self, condition):
        try:
            wait_for(lambda: condition(self.text), seconds=40)
        except AssertionError:
            raise AssertionError(f"gave up waiting at this screen:\n{self.text}") from None

    def expect(self, words):
        self.until(lambda text: words in text)

    def press(self, *keys):
        for key in keys:
            self.child.send(key)

    def submit(self, line):
        self.child.send(line)
        self.expect(line)
        self.press(ENTER)


@contextmanager
def terminal(host):
    env = {**host.env, "TERM": "xterm-256color"}
    child = pexpect.spawn(host.binary, list(host.options), cwd=host.repo.root, env=env, dimensions=(ROWS, COLUMNS))
    try:
        screen = Terminal(child)
        screen.expect(host.ready)
        yield screen
    finally:
        child.close(force=True)
