"""What a shell command is known to do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from fnmatch import fnmatchcase

from coedit.attribution.shell_syntax import unquoted


class Scope(Enum):
    """Which changes a destructive command takes with it."""

    ALL = auto()
    TRACKED = auto()
    UNSTAGED = auto()
    UNTRACKED = auto()
    UNTRACKED_FILES = auto()
    """Untracked files, but not those in untracked folders."""


@dataclass(frozen=True)
class Target:
    pattern: str
    scope: Scope = Scope.ALL
    recursive: bool = True
    pathspec: bool = False
    """Git matches it, so a wildcard crosses folders."""
    from_root: str | None = None
    """The target is this path in whichever repository holds `pattern`."""
    follows_link: bool = False

    def matches(self, path: str) -> bool:
        literal = unquoted(self.pattern)
        if not literal or path == literal or path.startswith(literal + "/"):
            return self.recursive or path == literal
        if self.pathspec:
            return fnmatchcase(path, literal) or fnmatchcase(path, literal + "/*")
        wanted, parts = self.pattern.split("/"), path.split("/")
        if len(parts) < len(wanted) or (len(parts) > len(wanted) and not self.recursive):
            return False
        pairs = zip(parts, wanted, strict=False)
        return all(fnmatchcase(part, glob) and (part[:1] != "." or glob[:1] == ".") for part, glob in pairs)


@dataclass
class Effects:
    """Paths are absolute glob patterns."""

    authors: bool = False
    """It may write text of its own."""
    moves: bool = False
    """It runs git verbs that move existing text."""
    detaches: bool = False
    disables: bool = False
    """It would switch coedit off."""
    named: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    prints: list[tuple[str, list[int] | None]] = field(default_factory=list)
    """Files shown, each whole or as [first, last]. A negative line counts from the end."""
    destroys: list[Target] = field(default_factory=list)
    staged: bool = False
    unstaged: bool = False
    saved: Scope | None = None
    """So far the command has staged everything; has unstaged something; has committed or stashed this much."""

    @property
    def writes(self) -> bool:
        return self.authors or self.moves


@dataclass
class Arguments:
    flags: dict[str, str]
    operands: list[str]
    dashes: int | None
    """How many operands came before `--`."""

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)


def parse_arguments(words: Sequence[str], valued: Collection[str] = ()) -> Arguments:
    """Split as getopt would. `valued` are the options that take a value."""
    found, rest = Arguments({}, [], None), iter(words)
    for word in rest:
        if word == "--":
            found.dashes = len(found.operands)
            found.operands += rest
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            found.flags[name] = next(rest, "") if name in valued and not equals else value
        elif word[1:].isdigit() and word[0] == "-":
            found.flags["-n"] = word[1:]
        elif word.startswith("-") and word != "-":
            for at, letter in enumerate(word[1:], 2):
                found.flags[f"-{letter}"] = (word[at:] or next(rest, "")) if f"-{letter}" in valued else ""
                if f"-{letter}" in valued:
                    break
        else:
            found.operands.append(word)
    return found
