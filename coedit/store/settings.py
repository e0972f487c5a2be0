"""`state.json`, which people may edit by hand. Checked here without pydantic, since `blame` reads it too."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from coedit.errors import CoeditError
from coedit.locations import Location

NAME = "state.json"
FORMAT = 1


def _setting(default: Any, meaning: str, choices: tuple[str, ...] = (), least: int = 0, most: int = 10**9) -> Any:
    return field(default=default, metadata={"meaning": meaning, "choices": choices, "least": least, "most": most})


@dataclass(frozen=True)
class Settings:
    overwriteGuard: str = _setting("ask", "What the guard does", ("block", "ask", "warn", "off"))
    gitaiAttachNotes: bool = _setting(True, "Write refs/notes/ai on commit, unless git-ai is on PATH")
    promptExcerpts: bool = _setting(True, "Keep the first 200 characters of each prompt, locally")
    maxHumanDiffChars: int = _setting(2000, "Cap on the diff text in one notice or reason")
    maxFileBytes: int = _setting(10_000_000, "Larger files get no lines", least=1)
    windowSeconds: int = _setting(600, "A window still open after this long is given up", least=1)
    keepDays: int = _setting(30, "Versions older than this are pruned")
    maxStoreBytes: int = _setting(500_000_000, "Past this size the oldest versions are pruned", most=10**13)
    watcher: str = _setting("auto", "scan asks git at each edge, in place of watching", ("auto", "scan"))


FIELDS = {each.name: each for each in fields(Settings)}


def name_of(key: str) -> str:
    found = next((name for name in FIELDS if name.lower() == key.lower()), None)
    if not found:
        raise CoeditError(f"There is no setting called {key}. The settings are: {', '.join(FIELDS)}")
    return found


def checked(name: str, value: Any) -> Any:
    """A value from the file or the command line, as its setting's type."""
    about, word = FIELDS[name].metadata, str(value).strip().lower()
    if about["choices"]:
        allowed, result = f"one of {', '.join(about['choices'])}", word if word in about["choices"] else None
    elif isinstance(FIELDS[name].default, bool):
        allowed, result = "true or false", {"true": True, "false": False}.get(word)  # type: ignore[assignment]
    else:
        fits = word.isdecimal() and len(word) < 20 and about["least"] <= int(word) <= about["most"]
        allowed = f"a whole number from {about['least']} to {about['most']}"
        result = int(word) if fits else None  # type: ignore[assignment]
    if result is None:
        raise CoeditError(f"{name} must be {allowed}, not {json.dumps(value)[:60]}.")
    return result


def _read(location: Location) -> dict[str, Any]:
    try:
        with open(location.file(NAME), "rb") as file:
            data = json.loads(file.read(1_000_000))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise CoeditError(f"{location.file(NAME)} does not parse ({error}). Mend it or delete it.") from None
    if not isinstance(data, dict):
        raise CoeditError(f"{location.file(NAME)} must hold one JSON object. Mend it or delete it.")
    if data.get("version", FORMAT) != FORMAT:
        raise CoeditError(f"{location.file(NAME)} has a version that this coedit does not know. Upgrade coedit.")
    return data


def load(location: Location, fallback: Settings | None = None) -> tuple[Settings, list[str]]:
    """The settings, and what is wrong with the file. `fallback` stands in for whatever cannot be read."""
    fallback = fallback or Settings()
    try:
        data = _read(location)
    except CoeditError as error:
        return fallback, [f"{error} Until then the last good settings apply."]
    values, problems = {}, []
    for key in data.keys() - {"version"}:
        name = None
        try:
            name = name_of(key)
            values[name] = checked(name, data[key])
        except CoeditError as error:
            problems.append(f"In {NAME}: {error}")
            values |= {name: getattr(fallback, name)} if name else {}
    return replace(Settings(), **values), sorted(problems)


def save(location: Location, changes: dict[str, Any]) -> None:
    """Change some keys and keep the rest. A file that does not parse is left as it is."""
    kept = {key: value for key, value in _read(location).items() if key.lower() not in map(str.lower, changes)}
    defaults = {} if os.path.exists(location.file(NAME)) else asdict(Settings())
    with tempfile.NamedTemporaryFile("w", dir=location.store, prefix=f"{NAME}.", delete=False) as file:
        file.write(json.dumps({"version": FORMAT, **defaults, **kept, **changes}, indent=2) + "\n")
    os.replace(file.name, location.file(NAME))
