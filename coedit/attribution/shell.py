"""Reading a shell command. Whatever is not understood may write."""

import posixpath
import re
from dataclasses import replace

from coedit.attribution.effects import Effects, Scope, Target, parse_arguments
from coedit.attribution.shell_git import read_git
from coedit.attribution.shell_syntax import UNKNOWN, Call, Script, quoted, unquoted

MAX_COMMAND_CHARS = 1_000_000

_HARMLESS = frozenset(
    ": [ basename bat cat cd cksum cmp column comm cut date df diff dirname du echo egrep exit expr false fgrep fold "
    "grep head hexdump hostname id jq ls md5sum more nl nproc od paste pgrep popd printenv printf ps pushd pwd read "
    "readlink realpath rev seq set sha1sum sha256sum sleep stat strings tac tail test tr true type uname wait wc "
    "which whoami".split()
)
_HARMLESS_UNLESS = {
    "find": r"-(delete|exec|execdir|ok|okdir|fls|fprint.*)",
    "fd": r"-\w*[xX].*|--exec.*",
    "rg": r"--pre.*",
    "sort": r"-\w*o.*|--o.*|--comp.*",
    "tree": r"-\w*o.*",
    "file": r"-\w*C.*|--compile",
}
_WRAPPERS = {
    "builtin": (), "command": (), "env": ("-u", "--unset"), "exec": (), "nice": ("-n",), "nohup": (), "setsid": (),
    "stdbuf": (), "sudo": ("-u", "-g"), "time": (), "timeout": ("-k", "-s"), "uvx": ("--from",),
}  # fmt: skip
_SED_PRINTS = re.compile(
    r"(\s*((\d+|\$|/[^/]*/)(,(\+?\d+|\$|/[^/]*/))?)?\s*([pqd=]|s/[^/\\]*/[^/\\]*/[gpI]*)\s*(;|$))+"
)
_COEDIT_LOOKS = ("whose", "status", "blame", "log", "show", "stats", "diff", "doctor", "config")


def _unwrapped(call: Call, effects: Effects) -> Call:
    """The program that `sudo`, `timeout` and their like would run."""
    words = call.words
    while words and (name := posixpath.basename(words[0])) in _WRAPPERS:
        effects.detaches |= name == "setsid"
        effects.authors |= name == "nohup" or (name == "time" and "-o" in words)
        if name == "command" and words[1:2] in (["-v"], ["-V"]):
            return replace(call, words=["true"])
        words = words[1:]
        while words and (words[0].startswith("-") or "=" in words[0] or words[0][:1].isdigit()):
            effects.authors |= "=" in words[0] or words[0] == "-S"
            words = words[2:] if words[0] in _WRAPPERS[name] else words[1:]
    if words[:3] == ["uv", "run", "coedit"] or words[1:3] == ["-m", "coedit"]:
        words = words[2:]
    return replace(call, words=[posixpath.basename(words[0]), *words[1:]] if words else [])


def _is_harmless(name: str, words: list[str]) -> bool:
    if name in _HARMLESS:
        return True
    if any(UNKNOWN in word for word in words):
        return False
    if name in _HARMLESS_UNLESS:
        return not any(re.fullmatch(_HARMLESS_UNLESS[name], word) for word in words)
    arguments = parse_arguments(words)
    if name == "sed":
        script = unquoted((arguments.operands or [""])[0])
        plain = set(arguments.flags) <= {"-n", "-E", "-r"}
        return plain and len(script) < 200 and _SED_PRINTS.fullmatch(script) is not None
    if name == "awk":
        return not arguments.has("-f", "-i", "-E", "-o", "-p") and not re.search(r"system|[>|@]", " ".join(words))
    if name == "coedit":
        return (words or ["status"])[0] in (*_COEDIT_LOOKS, "--version", "--help")
    return (name == "uniq" and len(arguments.operands) < 2) or (name == "tee" and not arguments.operands)


def _printed(call: Call) -> tuple[list[str], list[list[int]]] | None:
    """The files that a pager-like program is given, and the ranges of its input that it passes on."""
    name, words = (call.words or [""])[0], call.words[1:]
    if name in ("cat", "nl", "bat", "more", "less"):
        return parse_arguments(words, ("-b", "-w", "-s") if name == "nl" else ()).operands, [[1, -1]]
    if name in ("head", "tail"):
        arguments = parse_arguments(words, ("-n", "--lines", "-c"))
        count = arguments.flags.get("-n") or arguments.flags.get("--lines") or "10"
        if arguments.has("-c", "--bytes") or not re.fullmatch(r"\+?[1-9][0-9]{0,8}", count):
            return None
        return arguments.operands, [
            [1, int(count)] if name == "head" else [int(count if count[0] == "+" else f"-{count}"), -1]
        ]
    if name == "sed" and (arguments := parse_arguments(words)).operands and set(arguments.flags) == {"-n"}:
        parts = arguments.operands[0].strip("; ").split(";")
        spans = [re.fullmatch(r"\s*([0-9]{1,9})(?:,([0-9]{1,9}|\$))?p\s*", part) for part in parts]
        return arguments.operands[1:], [[int(s[1]), int((s[2] or s[1]).replace("$", "-1"))] for s in spans if s]
    return None


def _read_prints(call: Call, effects: Effects) -> None:
    found = _printed(call)
    if not found:
        return
    files, spans = found
    files, last = files or [call.input or ""], call
    while last.into:
        last = last.into
        narrowed = _printed(last)
        if not narrowed or narrowed[0]:
            return
        if narrowed[1] != [[1, -1]]:
            if len(spans) != 1 or len(files) > 1:
                return
            spans = [span for inner in narrowed[1] if (span := _within(spans[0], inner))]
    if last.printed and call.printed:
        paths = list(filter(None, map(call.path, files)))
        effects.prints += [(path, None if span == [1, -1] else span) for path in paths for span in spans]


def _within(outer: list[int], inner: list[int]) -> list[int] | None:
    if outer == [1, -1]:
        return inner
    if min(*outer, inner[0]) < 0:
        return [max(outer[0], outer[1] + inner[0] + 1), outer[1]] if min(outer) > 0 else None
    return [outer[0] + inner[0] - 1, outer[1] if inner[1] < 0 else min(outer[1], outer[0] + inner[1] - 1)]


def _destroyed(call: Call) -> list[Target]:
    name, words = (call.words or [""])[0], call.words[1:]
    arguments = parse_arguments(words, ("-t", "--target-directory", "-S") + (("-s",) if name == "truncate" else ()))
    operands, has = arguments.operands, arguments.has
    onto, trees, files = list(call.overwrites), list[str](), list[str]()
    if name in ("rm", "unlink", "shred") and not has("--help"):
        trees, files = (operands, []) if has("-r", "-R", "--recursive") else ([], operands)
    elif name == "truncate" or (name == "tee" and not has("-a", "--append")):
        onto += operands
    elif name == "dd":
        onto += [word[3:] for word in words if word.startswith("of=")]
    elif name in ("mv", "cp", "install") and not has("-n", "--no-clobber", "-i", "-b", "--backup"):
        folder = arguments.flags.get("-t") or arguments.flags.get("--target-directory")
        sources, folder = (operands, folder) if folder else (operands[:-1], (operands or [""])[-1])
        names = [posixpath.basename(source.rstrip("/")) for source in sources]
        files = [folder] + [f"{folder}/{each}" for each in names if each == quoted(unquoted(each))]
    elif name == "find" and "-delete" in words and set(words[1::2]) <= {"-name", "-type", "-delete"}:
        glob = unquoted(words[words.index("-name") + 1]) if "-name" in words[:-1] else "*"
        specs = [path for spec in (f"{words[0]}/{glob}", f"{words[0]}/*/{glob}") if (path := call.path(spec))]
        return [Target(spec, pathspec=True) for spec in specs]
    return (
        [Target(path) for path in map(call.path, trees) if path]
        + [Target(path, recursive=False) for path in map(call.path, files) if path]
        + [Target(path, recursive=False, follows_link=True) for path in map(call.path, onto) if path]
    )


def _disables(words: list[str]) -> bool:
    arguments = parse_arguments(words)
    verb, *rest = arguments.operands or [""]
    switches = (
        verb in ("reset", "uninstall") or (verb, rest) == ("daemon", ["stop"]) or (verb == "config" and len(rest) > 1)
    )
    return (switches or (verb == "restore" and arguments.has("--dismiss"))) and not arguments.has("-h", "--help")


def _read(command: str, cwd: str, home: str, root: str | None, effects: Effects, depth: int) -> None:
    script = Script(command, cwd, home, root)
    effects.authors |= not script.understood
    effects.detaches |= script.detaches and not any(call.words[:1] in (["wait"], ["kill"]) for call in script.calls)
    for wrapped in script.calls:
        call = _unwrapped(wrapped, effects)
        name, words = (call.words or [":"])[0], call.words[1:]
        local = "/" in (wrapped.words or [""])[0] and not wrapped.words[0].startswith(("/bin/", "/usr/"))
        effects.folders.append(call.cwd)
        effects.authors |= call.environment or local
        effects.named += filter(None, map(call.path, call.overwrites + call.appends))
        effects.destroys += [] if effects.saved is Scope.ALL else _destroyed(call)
        effects.disables |= name == "coedit" and _disables(words)
        if name == "git":
            read_git(call, effects)
            continue
        effects.authors |= bool(call.overwrites or call.appends)
        inner = (
            words[1:2] if name in ("sh", "bash", "zsh", "dash") and words and re.fullmatch(r"-\w*c", words[0]) else []
        )
        inner = [" ".join(words)] if name == "eval" else inner
        if inner and depth < 4 and UNKNOWN not in inner[0]:
            _read(unquoted(inner[0]), call.cwd, home, root, effects, depth + 1)
        elif not _is_harmless(name, words):
            effects.authors = True
            effects.named += filter(None, (call.path(word) for word in words if word[:1] != "-" and "\n" not in word))
        _read_prints(call, effects)


def read_command(command: str, cwd: str, home: str, root: str | None = None) -> Effects:
    if len(command) > MAX_COMMAND_CHARS or UNKNOWN in command:
        return Effects(authors=True)
    effects = Effects()
    _read(command, quoted(cwd), home, root, effects, 0)
    effects.folders = [folder for folder in dict.fromkeys(effects.folders) if UNKNOWN not in folder]
    effects.detaches &= effects.writes
    return effects
