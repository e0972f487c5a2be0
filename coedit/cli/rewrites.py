"""Showing what `restore` and `revert` are about to do."""

from collections.abc import Iterator

import click

from coedit.cli.text import count, diff_rows, printable
from coedit.git.diff import unified
from coedit.git.disk import Kind, kind_of
from coedit.query.plans import Plan


def preview(plan: Plan) -> Iterator[str]:
    path = printable(plan.path)
    if plan.new != plan.old:
        what = " (will be deleted)" if plan.new is None else " (will be made)" if plan.old is None else ""
        yield click.style(path, bold=True) + what
        if all(kind_of(data or b"") is Kind.TEXT for data in (plan.old, plan.new)):
            yield from diff_rows(unified(plan.old or b"", plan.new or b"", context=2))
    if plan.doubtful:
        warning = (
            f"{count(plan.doubtful, 'line')} changed during a command that did not name the file, and may be yours."
        )
        yield click.style(f"{path}: {warning}", fg="yellow")
    if plan.conflicts:
        numbers = ", ".join(map(str, plan.conflicts))
        yield click.style(
            f"{path}: conflict at line {numbers}: both you and the agent wrote it, so it stays.", fg="yellow"
        )
