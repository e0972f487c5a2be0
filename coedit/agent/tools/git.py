import subprocess
from pathlib import Path
from coedit.errors import CoeditError


def git(cwd: Path, *arguments: str, ok: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, timeout=30)
    if done.returncode not in ok:
        raise CoeditError(done.stderr.decode())
    return done.stdout.decode(errors="surrogateescape")
