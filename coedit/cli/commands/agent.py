import os
import sys
from typing import Any

import click

from coedit.cli.text import printable, show, warn
from coedit.errors import CoeditError

MAX_PROMPT_BYTES = 1_000_000
MODES = ("default", "acceptEdits", "plan", "dontAsk", "bypassPermissions")
ACTIONS = ("explain", "generate", "refactor", "debug")


def _piped_prompt() -> str:
    data = sys.stdin.buffer.read(MAX_PROMPT_BYTES + 1)
    if len(data) > MAX_PROMPT_BYTES:
        raise CoeditError("The prompt is over the limit of 1 MB. Save it in a file and mention that: @FILE")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CoeditError("The prompt on standard input is not UTF-8. Convert it with iconv.") from None


def _history() -> None:
    from coedit.agent import conversations
    from coedit.agent.project import Project

    files = conversations.files(Project.at("."))[:10]
    for file in files:
        try:
            show([printable(conversations.load(file).summary())])
        except CoeditError as error:
            warn(str(error))
    if not files:
        warn("There are no conversations here yet.")


@click.command("agent")
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option("--model", metavar="M", help="Such as anthropic:NAME or openai:NAME. By default, chosen by your key.")
@click.option("--base-url", metavar="URL", help="An OpenAI-compatible Chat Completions server.")
@click.option("--mode", type=click.Choice(MODES), default="default", help="What runs without asking.")
@click.option("--action", type=click.Choice(ACTIONS), help="Use a ready prompt; explain is read-only.")
@click.option("--allow-path", multiple=True, type=click.Path(exists=True), help="Let file tools work here too.")
@click.option("--trust", is_flag=True, help="Trust this repository's allow rules and MCP servers as they are now.")
@click.option("--dry-run", is_flag=True, help="Show what would be changed or run, and do none of it.")
@click.option("-c", "--continue", "latest", is_flag=True, help="Go on with the latest conversation.")
@click.option("--resume", metavar="ID", help="Go on with this conversation.")
@click.option("--history", is_flag=True, help="List the last ten conversations.")
@click.option("--json", "as_json", is_flag=True, help="Print the run's events, one JSON object a line.")
def command(
    words: tuple[str, ...],
    action: str | None,
    allow_path: tuple[str, ...],
    latest: bool,
    resume: str | None,
    history: bool,
    **options: Any,
) -> None:
    """Work with a small coding agent that has coedit built in.

    With PROMPT, or with text on standard input, it does that one job; otherwise it chats.
    The commands that it runs are not sandboxed: they can do whatever you can.
    """
    if history:
        return _history()
    if latest and resume:
        raise click.UsageError("Give --continue or --resume, not both.")
    prompt = " ".join(words) if words else None if sys.stdin.isatty() else _piped_prompt()
    if not (prompt or "").strip() and (prompt is not None or action or options["as_json"]):
        raise click.UsageError("The prompt is missing.")

    from coedit.agent import chat, conversations
    from coedit.agent.project import Project

    project = Project.at(".")
    earlier = conversations.find(project, resume) if latest or resume else None
    prompt = f"/{action} {prompt}" if action else prompt
    allowed = tuple(map(os.path.abspath, allow_path))
    sys.exit(chat.run(project, chat.Options(prompt, allowed_paths=allowed, conversation=earlier, **options)))
