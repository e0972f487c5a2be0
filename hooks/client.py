"""What installed hooks run, as `python -I -S client.py HOST [ROOT]`. Skipping `site` keeps the start quick."""

import os
import sys

above = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
sys.path.append(os.path.dirname(above) if os.path.exists(os.path.join(above, "client.py")) else above)

from coedit.client import hook  # noqa: E402

status = hook(sys.argv[1:])
sys.stdout.flush()
os._exit(status)  # Tearing the interpreter down would be a tenth of the hook's cost.
