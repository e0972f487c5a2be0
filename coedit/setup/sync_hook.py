"""What the git hooks run after `coedit install --sync`: `coedit notes push` or `fetch`, with a short wait."""

import subprocess
import sys
import tempfile

from coedit.locations import find
from coedit.setup.git_hooks import recorded

WAIT_SECONDS = 4


def main(verb: str, *remote: str) -> None:
    location = find(".")
    if not (location and location.installed and recorded(location).sync):
        return
    with tempfile.TemporaryFile() as errors:
        # With no terminal and none of git's pipes, it cannot prompt, and it can finish after git has.
        child = subprocess.Popen(
            [sys.executable, "-E", "-P", "-m", "coedit", "notes", verb, "--", *remote],
            stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True,
        )  # fmt: skip
        try:
            child.wait(WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            print(f"coedit: `coedit notes {verb}` goes on in the background.", file=sys.stderr)
        else:
            errors.seek(0)
            sys.stderr.buffer.write(errors.read())


if __name__ == "__main__":
    main(*sys.argv[1:])
