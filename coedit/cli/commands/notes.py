import shutil

import click

from coedit.cli.history import history
from coedit.cli.text import count, printable
from coedit.errors import CoeditError


@click.group()
def command() -> None:
    """Share the notes on commits through a git remote."""


@command.command()
@click.argument("remote", required=False)
def push(remote: str | None) -> None:
    """Merge the remote's notes with this clone's, and push them."""
    from coedit.git.notes import default_remote
    from coedit.history import sync

    with history() as view:
        remote = remote or default_remote(view.repo)
        pushed = sync.push(view.repo, remote, view.settings.maxFileBytes)
    click.echo(printable(f"{remote} has all this clone's notes.") if pushed else "There are no notes to push.")


@command.command()
@click.argument("remote", required=False)
def fetch(remote: str | None) -> None:
    """Merge the remote's notes into this clone's."""
    from coedit.git.notes import default_remote
    from coedit.history import sync

    with history() as view:
        remote = remote or default_remote(view.repo)
        new = sync.fetch(view.repo, remote, view.settings.maxFileBytes)
    click.echo(
        printable(f"{remote} has no notes." if new is None else f"Fetched {count(new, 'new note')} from {remote}.")
    )


@command.command()
@click.argument("originals", metavar="RANGE")
@click.argument("commit")
def carry(originals: str, commit: str) -> None:
    """Give a squash or rebase made elsewhere its notes.

    RANGE holds the original commits, as in main..topic. COMMIT is the squash, or the last of the rebased commits, or a
    range of them.
    """
    from coedit.history.rewritten import carry_notes

    with history() as view:
        if not view.settings.gitaiAttachNotes:
            raise CoeditError("Notes are switched off here. Switch them on with: coedit config gitaiAttachNotes true")
        if shutil.which("git-ai"):
            raise CoeditError("git-ai is on PATH, so the notes are left to it. Take it off PATH for this command.")
        noted = carry_notes(view.repo, view.authors, originals, commit, view.settings.maxFileBytes)
    if noted:
        click.echo(f"Wrote {count(len(noted), 'note')}. To share, run: coedit notes push")
    else:
        click.echo("Nothing to carry: the originals have no notes here, or the new commits already have theirs.")
