import json

import click

from coedit import locations
from coedit.cli.text import warn
from coedit.store import settings


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument(
    "key", required=False, shell_complete=lambda _, __, word: [k for k in settings.FIELDS if k.startswith(word)]
)
@click.argument("value", required=False)
def command(key: str | None, value: str | None) -> None:
    """List the settings, read one, or set one."""
    location, name = locations.require(installed=True), None if key is None else settings.name_of(key)
    if name and value is not None:
        settings.save(location, {name: settings.checked(name, value)})
        return
    values, problems = settings.load(location)
    for problem in problems:
        warn(problem)
    if name:
        click.echo(_shown(getattr(values, name)))
        return
    for each, field in settings.FIELDS.items():
        click.echo(f"{each:18} {_shown(getattr(values, each)):10} {field.metadata['meaning']}")
