"""`python -m coedit.daemon ROOT`, as a client starts it. A reason not to start is one line on stderr."""

import os
import sys

from coedit import locations
from coedit.daemon import lifecycle
from coedit.errors import CoeditError


def _detach() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


try:
    lifecycle.run(locations.require(sys.argv[1], installed=True), _detach, wait=10)
except CoeditError as error:
    sys.exit(str(error))
