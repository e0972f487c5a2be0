"""History with notes, made without a daemon."""

from coedit.attribution.marks import UNKNOWN, UNRECORDED, Author
from coedit.history import note
from coedit.results import Agent, Origin
from tests.world import code

PI = Agent("pi", "session-1", "model-x", turn=2)
AUTHORS = {
    "A": Author(Origin.AGENT, PI, agent_last=True),
    "H": Author(Origin.HUMAN),
    "B": Author(Origin.BOTH, PI),
    "?": UNKNOWN,
    "-": UNRECORDED,
}


def attach(repo, text, rev="HEAD"):
    repo.git("notes", "--ref=ai", "add", "-f", "-C", repo.git("hash-object", "-w", "--stdin", stdin=text), rev)


def annotate(repo, files, rev="HEAD"):
    """Give a commit a note from one letter for each line of each file."""
    authors = {path: {n: AUTHORS[letter] for n, letter in enumerate(letters, 1)} for path, letters in files.items()}
    attach(repo, note.render(repo.git("rev-parse", rev), authors, "Tester <tester@example.com>").decode(), rev)


def commit(repo, path, letters, at=0, lines=None):
    """Commit new lines whose origins are `letters`."""
    old = repo.read(path) if (repo.root / path).exists() else []
    repo.write(path, old[:at] + (lines or code(len(letters))) + old[at:])
    id = repo.commit()
    annotate(repo, {path: "-" * at + letters})
    return id
