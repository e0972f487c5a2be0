import hashlib
import json
import random
import re
import tracemalloc
from dataclasses import replace

import pytest

from coedit import CoeditError
from coedit.attribution.marks import UNKNOWN, UNRECORDED, Author
from coedit.history import note
from coedit.results import Agent, Origin
from tests.history.noted import AUTHORS, PI
from tests.world import LETTER

COMMIT, ME = "c" * 40, "Tester <tester@example.com>"
A, H, B = (AUTHORS[letter] for letter in "AHB")
TYPED = Author(Origin.HUMAN, observed=True, identity=ME)
RECORD = {"agent_id": {"tool": "cursor", "id": "x", "model": "m"}}
DEFINED = {
    "prompts": {"0123456789abcdef": RECORD | {"messages": []}, "0123abc": RECORD, "ai_agent": RECORD},
    "sessions": {"s_0123456789abcd": RECORD},
    "humans": {"h_0123456789abcd": {"author": ME}},
}


def foreign(*entries, path="a.py"):
    return (f"{path}\n" + "".join(f"  {entry}\n" for entry in entries) + "---\n" + json.dumps(DEFINED)).encode()


def origins(data, count, path="a.py"):
    parsed = note.parse(data)
    return "".join(LETTER[parsed.author(path, line).origin] for line in range(1, count + 1))


def sections(files):
    head, _, tail = note.render(COMMIT, files, ME).decode().rpartition("---\n{")
    return head, json.loads("{" + tail)


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:14]


def test_the_standard_attests_only_what_an_agent_wrote_last_and_observed_typing():
    lines = [A, A, H, B, UNKNOWN, replace(B, agent_last=True), Author(Origin.HUMAN, observed=True), UNRECORDED]
    head, metadata = sections({"a.py": dict(enumerate(lines, 1)), "only-human.py": {1: H}})
    session, human = "s_" + digest("pi:session-1"), "h_" + digest(ME)
    assert re.fullmatch(rf"a.py\n  {session}::t_[0-9a-f]{{14}} 1-2,6\n  {human} 7\n", head)
    assert metadata["sessions"] == {session: {"agent_id": {"tool": "pi", "id": "session-1", "model": "model-x"}}}
    assert metadata["humans"] == {human: {"author": ME}}
    assert (metadata["schema_version"], metadata["base_commit_sha"], metadata["prompts"]) == (note.SCHEMA, COMMIT, {})


def test_no_prompt_enters_a_note():
    author = replace(A, agent=replace(PI, prompt="a private request"))
    assert b"private" not in note.render(COMMIT, {"a.py": {1: author}}, ME)


@pytest.mark.parametrize("seed", range(20))
def test_every_author_and_path_comes_back(seed):
    choose = random.Random(seed)
    authors = [A, H, B, UNKNOWN, UNRECORDED, TYPED, replace(TYPED, identity="Other <o@example.com>", time=12.5)]
    agents = [
        None,
        Agent(),
        Agent("pi"),
        replace(PI, model="other"),
        Agent("\udc80\n---\n", "s", None, 1, None, "c", "x"),
    ]
    authors += [replace(A, agent=agent) for agent in agents]
    paths = [
        "a b",
        "---",
        '"q"',
        '"',
        "  indented",
        "tab\t",
        "new\nline",
        "caf\udce9",
        "café",
        "\ufeffbom",
        "cr\r",
        "a\n---\nb",
    ]
    files = {path: {n: choose.choice(authors) for n in range(1, 30)} for path in choose.sample(paths, 6)}
    data = note.render(COMMIT, files, ME)
    parsed = note.parse(data)
    assert {path: {n: parsed.author(path, n) for n in lines} for path, lines in files.items()} == files
    assert parsed.ours
    assert data == note.render(COMMIT, {path: dict(reversed(files[path].items())) for path in reversed(files)}, ME)


@pytest.mark.parametrize("path", ["a b", "---", '"q"', "  indented", "trailing ", "café"])
def test_an_awkward_path_is_readable_from_the_standard_part_alone(path):
    head, metadata = sections({path: {2: A}})
    del metadata["coedit"]
    assert origins(f"{head}---\n{json.dumps(metadata)}".encode(), 3, path) == "-A-"


def test_a_file_name_cannot_forge_an_entry():
    assert sections({"x\nvictim.py": {1: A}})[0] == ""


@pytest.mark.parametrize("change", [{"base_commit_sha": "d" * 40}, {"coedit": {"version": 2, "commit": COMMIT}}])
def test_a_moved_or_later_coedit_object_leaves_the_standard_part(change):
    head, metadata = sections({"a.py": {1: A, 2: H}})
    data = f"{head}---\n{json.dumps(metadata | change)}".encode()
    assert (origins(data, 2), note.parse(data).ours) == ("A-", False)


def test_every_kind_of_key_reads_and_an_undefined_one_proves_nothing():
    keys = ["0123456789abcdef", "0123abc", "ai_agent", "s_0123456789abcd", "s_0123456789abcd::t_0", "h_0123456789abcd"]
    keys += ["human", "s_ffffffffffffff::t_0", "h_ffffffffffffff", "7f3b2c1e-0000-4000-8000-000000000000"]
    data = foreign(*(f"{key} {line}" for line, key in enumerate(keys, 1)))
    assert origins(data, 11) == "AAAAAH-----"
    assert note.parse(data).author("a.py", 1).agent == Agent("cursor", "x", "m")


def test_of_overlapping_entries_the_last_defined_one_wins():
    assert (
        origins(foreign("0123abc 8,1-6", "h_0123456789abcd 2-3,6-7", "undefined 1-9", "0123abc 3,9-4"), 9)
        == "AHAAAHHA-"
    )


def test_a_note_saved_on_windows_reads_the_same():
    assert origins(b"\xef\xbb\xbf" + foreign("0123abc 2").replace(b"\n", b"\r\n\r\n"), 3) == "-A-"


def test_a_huge_range_costs_no_memory():
    tracemalloc.start()
    try:
        assert note.parse(foreign("0123abc 1-999999999")).author("a.py", 999_999_999).origin is Origin.AGENT
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "data",
    [b"", b"plain words", b"---\n", b"---\n[]", b"---\n" + b"[" * 100_000, b"  key 1\n---\n{}", b"\xff\0" * 9]
    + [foreign(f"0123abc {lines}") for lines in ("one", "1-", "-1", "1-2-3", "1 2", "9" * 5000, "²")],
    ids=lambda data: repr(data[:20]),
)
def test_a_malformed_note_is_refused(data):
    with pytest.raises(CoeditError):
        note.parse(data)


def test_a_note_over_the_limit_is_refused():
    with pytest.raises(CoeditError, match="limit"):
        note.parse(b"---\n{}".ljust(note.MAX_NOTE_BYTES + 1))


def test_metadata_of_the_wrong_types_is_refused_or_read_but_never_crashes():
    head, metadata = sections({"a.py": {1: A, 2: TYPED, 3: B}})

    def damaged(value):
        yield from (None, 7, "text", [], [7], {}, float("nan"))
        for key, inner in enumerate(value) if isinstance(value, list) else getattr(value, "items", tuple)():
            for bad in damaged(inner):
                yield [*value[:key], bad, *value[key + 1 :]] if isinstance(value, list) else value | {key: bad}

    outcomes = set()
    for bad in damaged(metadata):
        try:
            outcomes.add(origins(f"{head}---\n{json.dumps(bad)}".encode(), 3))
        except CoeditError:
            outcomes.add("refused")
    assert {"AHB", "AH-", "refused"} <= outcomes
    assert all(re.fullmatch("refused|[-?A][-?H][-?B]", outcome) for outcome in outcomes)
