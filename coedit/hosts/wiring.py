"""What a host's installation adds to a file, and how each kind of addition goes in and comes out. No I/O."""

import json
import re
import shlex
import sys
from dataclasses import dataclass, field
from typing import Any, Literal

import tomlkit
from tomlkit.exceptions import TOMLKitError

from coedit.hosts import Json
from coedit.locations import Location, shipped

HOOK_SECONDS = 10
"""The host's own limit, a backstop behind the client's deadline."""
QUIETLY = " 2>/dev/null || true"
"""Ends a command so that it exits 0 even with Python or coedit gone: some hosts take any other status for a denial."""

MARK = "Written by `coedit install`; `coedit uninstall` removes it."

_HOOK = re.compile(r" -I -S .*client\.py'? (claude|codex|gemini|cursor) ")


@dataclass(frozen=True)
class Addition:
    path: str
    """From the working tree's root, or absolute."""
    kind: Literal["file", "lines", "json", "toml"]
    text: str = ""
    """The whole of a file of coedit's own, or the lines to append."""
    settings: list[list[Any]] = field(default_factory=list)
    """For JSON and TOML, pairs of a dotted key and a value. A key that ends in `[]` is a list to append to."""


def hook_command(host: str, location: Location) -> str:
    return shlex.join([sys.executable, "-I", "-S", shipped("client.py"), host, location.root]) + QUIETLY


def hooks(events: tuple[str, ...], **handler: Any) -> list[list[Any]]:
    return [[f"hooks.{event}[]", {"hooks": [{"type": "command", **handler}]}] for event in events]


def program(*arguments: str) -> list[str]:
    """The `coedit` command, whatever the host's PATH and folder."""
    return [sys.executable, "-E", "-P", "-m", "coedit", *arguments]


def mcp_server(*arguments: str) -> Json:
    command, *rest = program("mcp", *arguments)
    return {"command": command, "args": rest}


def loader(shim: str, location: Location, export: str) -> str:
    """A module that loads a shim from coedit's own files, so that it follows upgrades and outlives their deletion."""
    settings = json.dumps({"store": location.store, "coedit": program()})
    return (
        f"// {MARK}\n"
        f"export {export} async (host) => {{\n"
        "  try {\n"
        f"    const shim = await import({json.dumps(shipped(shim))});\n"
        f"    return await shim.attach(host, {settings});\n"
        "  } catch {\n"
        "    return {};\n"
        "  }\n"
        "};\n"
    )


def parse_json(text: str) -> Json:
    """Raises ValueError with the cause."""
    try:
        data = json.loads(text.removeprefix("\ufeff").rstrip() or "{}")
    except json.JSONDecodeError as error:
        if error.doc[error.pos :].startswith(("//", "/*")):
            raise ValueError(f"line {error.lineno} has a comment, which rewriting the file would lose") from None
        raise ValueError(f"it is not valid JSON ({error.msg}, line {error.lineno})") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    return data


def _parse(addition: Addition, text: str) -> Json:
    if addition.kind == "json":
        return parse_json(text)
    try:
        return tomlkit.parse(text.removeprefix("\ufeff").replace("\r\n", "\n"))
    except TOMLKitError as error:
        raise ValueError(f"it is not valid TOML ({error})") from None


def _dump(data: Json, like: str) -> str:
    if isinstance(data, tomlkit.TOMLDocument):
        text = data.as_string()
    else:
        indent = re.search(r'^[ \t]+(?=")', like, re.MULTILINE)
        text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        text = text.encode(errors="backslashreplace").decode()  # Half a surrogate pair goes back to its escape.
    return "\ufeff" * like.startswith("\ufeff") + _line_ends(text, like)


def _line_ends(text: str, like: str) -> str:
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _holder(data: Json, keys: list[str]) -> Json:
    for key in keys:
        data.setdefault(key, {})
        data = data[key]
        if not isinstance(data, dict):
            raise ValueError(f'"{key}" is not an object')
    return data


def _is_our_hook(item: Any) -> bool:
    """True also of one that an earlier install left, or whose timeout the user has changed."""
    handlers = item.get("hooks", [item]) if isinstance(item, dict) else None
    if not handlers or not isinstance(handlers, list):
        return False
    return all(isinstance(one, dict) and _HOOK.search(str(one.get("command"))) for one in handlers)


def put_in(addition: Addition, text: str) -> str:
    """`text` with the addition, and unchanged if it has it already. Raises ValueError with the cause."""
    if addition.kind == "file":
        return addition.text
    if addition.kind == "lines":
        lines = _line_ends(addition.text, text)
        if lines not in text:
            text += _line_ends("\n", text) * (text[-1:] not in ("", "\n")) + lines
        return text
    data = _parse(addition, text)
    for name, value in addition.settings:
        *above, key = name.removesuffix("[]").split(".")
        holder = _holder(data, above)
        if key == "coedit" and isinstance(holder.get(key), dict):
            holder[key].update(value)  # The user's options for coedit's server stay.
        elif not name.endswith("[]"):
            holder[key] = value
        elif not isinstance(items := holder.setdefault(key, []), list):
            raise ValueError(f'"{key}" is not a list')
        elif value not in items:
            # In place, or else last: Codex ties its trust in each hook to the hook's position.
            index = next((index for index, item in enumerate(items) if _is_our_hook(item)), len(items))
            items[index : index + 1] = [value]
    return text if data == _parse(addition, text) else _dump(data, text)


def _remove(data: Any, original: Any, keys: list[str], value: Any) -> None:
    key = keys[0].removesuffix("[]")
    if not isinstance(data, dict) or key not in data:
        return
    before = original.get(key) if isinstance(original, dict) else None
    if keys[1:]:
        _remove(data[key], before, keys[1:], value)
    elif keys[0].endswith("[]") and isinstance(data[key], list):
        theirs = isinstance(before, list) and value in before
        data[key] = [item for item in data[key] if not _is_our_hook(item) and (theirs or item != value)]
    elif data[key] == value or (key == "coedit" and before is None):
        data[key] = {} if before is None else before
    if before is None and data[key] in ({}, []):
        del data[key]


def take_out(addition: Addition, text: str, original: str) -> str:
    """`text` without the addition, keeping what the user has changed since it was `original`."""
    if addition.kind == "file":
        return "" if text == addition.text else text
    if addition.kind == "lines":
        return original if text == put_in(addition, original) else text.replace(_line_ends(addition.text, text), "")
    if text == put_in(addition, original):
        return original
    data, before = _parse(addition, text), _parse(addition, original)
    for name, value in addition.settings:
        _remove(data, before, name.split("."), value)
    if data == before and addition.kind == "json":  # Equal TOML can differ in its comments.
        return original
    return text if data == _parse(addition, text) else _dump(data, text)
