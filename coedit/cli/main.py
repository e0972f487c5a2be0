"""The command group and the one error handler."""

import importlib
import io
import os
import sys

import click

from coedit import __version__
from coedit.cli.text import printable
from coedit.errors import CoeditError


class Commands(click.Group):
    """Loads a command's module only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
        return sorted(name[:-3] for name in files if name.endswith(".py") and not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"coedit.cli.commands.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="coedit %(version)s")
def cli() -> None:
    """Know whose each line is while you and your coding agents edit one repository.

    Try `coedit demo`, or start in a repository with `coedit install`.
    """


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        sys.exit(cli(prog_name="coedit", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return
    except click.UsageError as error:
        message, status = f"{error.format_message()} See: {error.ctx.command_path if error.ctx else 'coedit'} --help", 2
    except (CoeditError, click.ClickException) as error:
        message, status = str(error), 1
    except click.Abort:
        message, status = "Stopped.", 1
    except Exception as error:
        if not isinstance(error, OSError) and type(error).__module__ != "sqlite3":  # Which is slow to import.
            raise
        message, status = f"{error}. Run: coedit doctor", 1
    click.echo(f"coedit: {printable(message)}", err=True)
    sys.exit(status)
