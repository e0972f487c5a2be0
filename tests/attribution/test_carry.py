"""The carry rule, on its own. A text is written as `line/mark` words: X is the author of the change."""

import random

import pytest

from coedit.attribution import lines as text
from coedit.attribution.carry import Edit, carry
from coedit.attribution.marks import BROUGHT, Text, detail_of, mark, marks_of_added, verdict_of
from coedit.attribution.renames import pair

MARK = {"H": mark(2), "A": mark(3), "X": mark(4), "?": BROUGHT}


def blend(last, earlier):
    return last if last == earlier else mark(verdict_of(last), verdict_of(earlier))


def letters(marks):
    return "".join("B" if detail_of(m) else next(k for k, v in MARK.items() if v == m) for m in marks)


def lines(content):
    return text.split(content.encode(errors="surrogateescape"))


def marked(content, origins):
    return Text(lines(content), [MARK[letter] for letter in origins])


def edit(old, origins, new, path="f", **more):
    return Edit(path, marked(old, origins), lines(new), lambda *_: MARK["X"], **more)


def carried(*edits, recall=lambda *_: ()):
    return [letters(each.marks) for each in carry(edits, recall, blend)]


BLOCK = "alpha = one()\nbeta = two()\ngamma = three()\n"
REST = "p = 1\nq = 2\nr = 3\ns = 4\n"


@pytest.mark.parametrize(
    ("old", "origins", "new", "expected"),
    [
        ("a\nb\n", "HA", "a\nnew\nb\n", "HXA"),
        ("a\nb\n", "HA", "  a\r\n\tb  \r\n", "HA"),
        ("a\nb", "HA", "\ufeffa\nb\nc", "HAX"),
        ("x=f(a,b)\n", "H", "x = f(a, b)\n", "H"),
        ("x = f(a, b)\n", "H", "x = f(\n    a,\n    b,\n)\n", "HHHH"),
        ("x = f(\n    a,\n    b,\n)\n", "AAAA", "x = f(a, b)\n", "A"),
        ("x = f(\n    a,\n    b,\n)\n", "AHAA", "x = f(a, b)\n", "B"),
        ("one two\nthree four\n", "HH", "one\ntwo three\nfour\n", "HHH"),
        ("total = price * count\n", "H", "total = price * amount\n", "B"),
        ("# one two three four\n", "H", "# one two\n# three four\n", "HH"),
        ("total = price * count\n", "H", "total = other(thing)\n", "X"),
        (BLOCK + REST, "HHHAAAA", REST + BLOCK, "AAAAHHH"),
        (BLOCK + REST, "HHHAAAA", BLOCK + REST + BLOCK, "HHHAAAAXXX"),
        ("return None\n" + REST, "HAAAA", REST + "return None\n", "AAAAX"),
        ("a\n", "H", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n", "?H?X?"),
        ("Title\n", "H", "Title\n=======\n", "HX"),
        ("", "", "\n\n", "XX"),
    ],
)
def test_one_file(old, origins, new, expected):
    assert carried(edit(old, origins, new)) == [expected]


def test_reworking_a_committed_line_makes_it_the_writers_alone():
    change = edit("total = price * count\n", "H", "total = price * amount\n", committed=lambda: {0})
    assert carried(change) == ["X"]


def test_earlier_content_takes_that_versions_origins():
    assert carried(edit("a\n", "H", "a\nb\n", known=[MARK["A"], MARK["H"]])) == ["AH"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_block_moved_to_another_file_keeps_its_author_in_either_order(order):
    edits = [edit(BLOCK, "HHH", "", "from"), edit(REST, "AAAA", REST + BLOCK, "to")][::order]
    assert carried(*edits)[::order] == ["", "AAAAHHH"]


def test_a_moved_block_arrives_once_and_a_second_arrival_is_a_copy():
    assert carried(edit(BLOCK, "HHH", "", "from"), edit("", "", BLOCK, "one"), edit("", "", BLOCK, "two"))[1:] == [
        "HHH",
        "XXX",
    ]


@pytest.mark.parametrize(
    ("new", "expected"), [("p = 1\nmine\nq = 2\nr = 3\ns = 4\n", "AHAAA"), (REST + "mine\n", "AAAAX")]
)
def test_a_short_run_is_known_only_beside_its_neighbour(new, expected):
    (gone,) = next(carry([edit("p = 1\nmine\nq = 2\nr = 3\ns = 4\n", "AHAAA", REST)], lambda *_: (), blend)).departures

    def recall(path, line):
        return [(gone, offset) for offset in gone.places().get(line, ())]

    assert carried(edit(REST, "AAAA", new), recall=recall) == [expected]


def test_functions_that_look_alike_are_swapped_whole():
    one, two = (f"def {name}(x):\n  if not x:\n    return None\n  return {name}_of(x)\n" for name in "ab")
    assert carried(edit(one + two, "HHHHAAAA", two + one)) == ["AAAAHHHH"]


def test_what_git_brings_takes_its_sources_origins_or_is_unknown():
    change = edit("a\n", "H", "a\nb\nc\n", by_git=True, brought=lambda: [marked("b\n", "A")])
    assert carried(change) == ["HA?"]


def test_of_two_equal_lines_the_one_that_git_calls_added_is_the_new_one():
    assert letters(marks_of_added(marked("a\n\n\nb\n", "HAHH"), [2], marked("a\n\nb\n", "HHH"), int)) == "A"


def test_a_new_file_continues_the_vanished_one_that_it_most_resembles():
    gone = {"old": lines(BLOCK), "other": lines(REST)}
    assert pair(gone, {"new": lines(BLOCK + "x\n"), "fresh": lines("y\n")}) == {"new": "old"}


@pytest.mark.parametrize("seed", range(200))
def test_unique_lines_keep_their_authors_through_insertion_deletion_and_respacing(seed):
    chance = random.Random(seed)
    old = [(f"w{n}a w{n}b\n", chance.choice("HA")) for n in range(chance.randrange(30))]
    new = [(" " * chance.randrange(3) + line, origin) for line, origin in old if chance.random() < 0.8]
    for n in range(chance.randrange(6)):
        new.insert(chance.randint(0, len(new)), (f"n{n}c n{n}d\n", "X"))
    (old_text, old_origins), (new_text, expected) = (
        ["".join(side) for side in zip(("", ""), *rows, strict=True)] for rows in (old, new)
    )
    assert carried(edit(old_text, old_origins, new_text)) == [expected]


@pytest.mark.parametrize("seed", range(200))
def test_any_bytes_get_one_mark_a_line_and_no_author_is_invented(seed):
    chance = random.Random(seed)
    old, new = ("".join(chance.choices(["a", "b(", ")", ",", " ", "\n", "\n", "\r", "\udce9"], k=40)) for _ in range(2))
    (result,) = carried(edit(old, "H" * len(lines(old)), new))
    assert len(result) == len(lines(new)) and set(result) <= set("HXB")
