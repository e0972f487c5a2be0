import contextlib
import io
import subprocess
import sys

import pytest

from coedit.cli import main
from tests.world import Repo


@pytest.fixture(autouse=True)
def commands_run_in_this_process(monkeypatch):
    """Starting Python would be most of the time that these tests take."""
    in_another = Repo.run

    def run(repo, *argv, check=True, **options):
        if argv[0] != "coedit" or options:
            return in_another(repo, *argv, check=check, **options)
        streams = [io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2)]
        with monkeypatch.context() as patch, contextlib.chdir(repo.root), pytest.raises(SystemExit) as ended:
            for name, value in zip(("argv", "stdout", "stderr"), (list(argv), *streams), strict=True):
                patch.setattr(sys, name, value)
            main.run()
        done = subprocess.CompletedProcess(
            argv, ended.value.code or 0, *(s.detach().getvalue().decode() for s in streams)
        )
        assert done.returncode == 0 or not check, done
        return done

    monkeypatch.setattr(Repo, "run", run)
