"""A shell command taken apart, so that rules can judge every part of it."""

import os
import re
import shlex
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_COMMANDS = {"command", "declaration_command", "unset_command", "test_command"}
_SHELLS = {"bash", "sh", "zsh", "dash", "eval"}
_WRAPPERS = _SHELLS | {
    *("sudo", "doas", "env", "command", "builtin", "exec", "time", "timeout", "nice", "nohup", "setsid", "stdbuf"),
    *("xargs", "find", "watch"),
}
_MAX_DEPTH = 4
_MAX_WRAPPED_WORDS = 40


@dataclass
class Parts:
    commands: list[str] = field(default_factory=list)
    """Each simple command, unquoted. An allow rule has to match every one."""
    aliases: list[str] = field(default_factory=list)
    """What those may come down to, without variables, folders and wrappers. For deny and ask rules only."""
    words: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    """Files that output is redirected to."""
    understood: bool = True


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _unquoted(node: Node) -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _add_command(parts: Parts, node: Node, depth: int) -> None:
    children = [child for child in node.children if not child.type.endswith("_redirect")]
    parts.commands.append(" ".join(map(_unquoted, children)))
    words = [_unquoted(child) for child in children if child.type != "variable_assignment"]
    parts.words += words
    program = os.path.basename(words[0]) if words else ""
    for start, word in enumerate(words[: _MAX_WRAPPED_WORDS if program in _WRAPPERS else 1]):
        parts.aliases.append(" ".join([os.path.basename(word), *words[start + 1 :]]))
    if program in _WRAPPERS and depth < _MAX_DEPTH and _SHELLS.intersection(map(os.path.basename, words)):
        for inner in (split(word, depth + 1) for word in words[1:]):
            parts.aliases += inner.aliases
            parts.words += inner.words


def _add_redirect(parts: Parts, node: Node) -> None:
    targets = node.children_by_field_name("destination")
    operator = next(child.type for child in node.children if not child.is_named)
    parts.understood &= len(targets) <= 1  # The grammar takes `a > file b` for two targets, where b is an argument.
    for target in map(_unquoted, targets[:1]):
        parts.words.append(target)
        if ">" in operator and target != "/dev/null" and not (operator == ">&" and target.isdigit()):
            parts.outputs.append(target)
            parts.understood &= not re.search(r"[$`*?\[{]", target)


def split(command: str, depth: int = 0) -> Parts:
    root = Parser(_BASH).parse(command.encode(errors="replace")).root_node
    # The grammar splits a word at an escaped line end, and takes odd white space for a blank; bash does neither.
    parts, pending = Parts(understood=not root.has_error and not re.search(r"\S\\\n|[\r\f\v]", command)), [root]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        if node.type in _COMMANDS:
            _add_command(parts, node, depth)
        elif node.type == "file_redirect" and not node.has_error:
            _add_redirect(parts, node)
        elif node.type == "variable_assignment" and node.parent and node.parent.type not in _COMMANDS:
            parts.commands.append(_text(node))  # `PATH=.; ls` is not `ls`.
        elif node.type in ("word", "regex", "heredoc_body", "heredoc_content") and re.search(r"`|\$\(", _text(node)):
            # The grammar misses substitutions in some places. In a quoted here-document they are only text.
            around = node.parent.children if node.parent else []
            parts.understood &= any(n.type == "heredoc_start" and _text(n)[0] in "'\"" for n in around)
    if parts.outputs and any(re.match(r"(cd|pushd|popd)\b", alias) for alias in parts.aliases):
        parts.understood = False
    return parts
