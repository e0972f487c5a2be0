"""What a git command does to the working tree."""

import re
from dataclasses import replace
from itertools import pairwise

from coedit.attribution.effects import Arguments, Effects, Scope, Target, parse_arguments
from coedit.attribution.shell_syntax import UNKNOWN, Call

_LOOKS = frozenset(
    "blame branch cat-file check-ignore describe diff diff-tree fetch for-each-ref grep log ls-files ls-remote ls-tree "
    "merge-base name-rev range-diff reflog remote rev-list rev-parse shortlog show show-ref status tag version".split()
)
_MOVES = frozenset(
    "add am apply checkout checkout-index cherry-pick clean commit merge mv pull push read-tree rebase reset restore "
    "revert rm sparse-checkout stash submodule switch worktree".split()
)
_RUNS_PROGRAM = re.compile(
    r"(?i)[^=]*(pager|editor|external|alias|command|textconv|monitor|driver)[^=]*=(?!(cat|true|false|:|)$)"
)
_VALUED = ("-b", "-B", "-e", "--exclude", "--source", "--message", "--orphan", "--conflict")


def _split(call: Call) -> tuple[Call, str, list[str]]:
    """Past git's own options: the call in the folder that -C leads to, the verb, and its words."""
    words = call.words[1:]
    while words and words[0].startswith("-"):
        if words[0] == "-C" and len(words) > 1:
            call = replace(call, cwd=call.path(words[1]) or UNKNOWN)
        words = words[2:] if words[0] in ("-C", "-c") else words[1:]
    return call, (words or ["version"])[0], words[1:]


def _discards(verb: str, arguments: Arguments) -> tuple[Scope, list[str]] | None:
    """The kind of change that the verb throws away, and its pathspecs."""
    has, operands, everything = arguments.has, arguments.operands, [":/"]
    forced = has("-f", "--force", "--discard-changes")
    if has("-h", "--help", "-p", "--patch", "--dry-run", "--ours", "--theirs"):
        return None
    if verb == "reset" and has("--hard"):
        return Scope.TRACKED, everything
    if verb == "switch" and forced:
        return Scope.TRACKED, everything
    if verb == "checkout":
        if arguments.dashes is not None and operands[arguments.dashes :]:
            return Scope.TRACKED if arguments.dashes else Scope.UNSTAGED, operands[arguments.dashes :]
        if forced and len(operands) < 2 and not any("." in word or "/" in word for word in operands):
            return Scope.TRACKED, everything
        if not has("-b", "-B", "--orphan", "--detach"):
            from_commit = len(operands) > 1 and "." not in operands[0]
            return Scope.TRACKED if from_commit else Scope.UNSTAGED, operands
    if verb == "restore" and (has("-W", "--worktree") or not has("-S", "--staged")):
        return Scope.TRACKED if has("-s", "--source", "-S", "--staged") else Scope.UNSTAGED, operands
    if verb == "clean" and not has("-n", "-X", "-i"):
        return Scope.UNTRACKED if has("-d") or operands else Scope.UNTRACKED_FILES, operands or ["."]
    if verb == "rm" and forced and not has("--cached", "-n"):
        return Scope.TRACKED, operands
    if verb == "mv" and forced:
        return Scope.ALL, operands[-1:] if len(operands) == 2 and "." in operands[-1] else []
    return None


def _note_safekeeping(verb: str, arguments: Arguments, effects: Effects) -> None:
    """`git stash && git reset --hard` destroys nothing, but `git reset && git checkout .` destroys staged work."""
    has, operands = arguments.has, arguments.operands
    if verb == "add" and (operands == ["."] or (has("-A", "--all") and not operands)):
        effects.staged = True
    elif verb == "reset" or (verb == "restore" and has("-S", "--staged")):
        effects.staged, effects.unstaged = False, True
    elif verb == "commit" and (effects.staged or has("-a", "--all")):
        effects.saved = Scope.ALL if effects.staged else Scope.TRACKED
    elif verb == "stash":
        whole = operands in ([], ["push"]) or operands[0] == "save"
        kept = Scope.ALL if has("-u", "--include-untracked", "-a", "--all") else Scope.TRACKED
        effects.saved = kept if whole and not has("-k", "--keep-index", "-S", "--staged") else None


def read_git(call: Call, effects: Effects) -> None:
    redirected = bool(call.overwrites or call.appends)
    effects.authors |= any(a == "-c" and _RUNS_PROGRAM.match(b) for a, b in pairwise(call.words))
    call, verb, words = _split(call)
    arguments = parse_arguments(
        words, _VALUED + {"restore": ("-s",), "stash": ("-m",), "commit": ("-m",)}.get(verb, ())
    )
    effects.folders.append(call.cwd)
    if verb in _LOOKS or (verb == "stash" and arguments.operands[:1] in (["list"], ["show"])):
        copies = redirected and verb in ("show", "cat-file") and any(":" in word for word in arguments.operands)
        effects.moves |= copies
        effects.authors |= (redirected and not copies) or arguments.has("--output", "--open-files-in-pager")
        return
    own_text = (verb in ("apply", "am") and call.fed) or (verb == "rebase" and arguments.has("-x", "--exec"))
    effects.authors |= verb not in _MOVES or own_text or redirected or "foreach" in words
    effects.moves = True
    effects.named += (
        filter(None, map(call.path, arguments.operands)) if verb in ("mv", "rm", "checkout", "restore") else []
    )
    if discarded := _discards(verb, arguments):
        scope, specs = discarded
        scope = Scope.TRACKED if scope is Scope.UNSTAGED and effects.unstaged else scope
        safe = effects.saved is Scope.ALL or (effects.saved and scope in (Scope.TRACKED, Scope.UNSTAGED))
        for spec in () if safe or (effects.staged and scope is not Scope.TRACKED) else specs:
            if spec.startswith(":/") and UNKNOWN not in call.cwd:
                effects.destroys.append(Target(call.cwd, scope, pathspec=True, from_root=spec[2:]))
            elif path := call.path(spec):
                effects.destroys.append(Target(path, scope, pathspec=True))
    _note_safekeeping(verb, arguments, effects)
