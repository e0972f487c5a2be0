import random

import pytest

import coedit
from coedit.query import plans, revert
from coedit.query.view import View
from tests.world import code, tweaked


def take_out(repo, **selection):
    with View.current(repo.location) as view:
        planned = revert.plan(view, revert.Selection(**selection))
    plans.apply(repo.location, planned, "revert")
    return planned


def test_it_previews_asks_and_can_be_undone(repo, agent):
    base = repo.read("a.py")
    agent.insert("a.py", 1, theirs := code(), remove=1)
    changed = repo.read("a.py")
    assert f"-{theirs[0]}+{base[1]}" in repo.coedit("revert", "--dry-run")
    assert "--yes" in repo.refusal("revert", stdin="n\n") and "--yes" in repo.refusal("revert")
    assert repo.read("a.py") == changed
    undo = repo.coedit("revert", "a.py", stdin="y\n").split("To undo: ")[1]
    assert repo.read("a.py") == base and repo.status().footer == ""
    repo.sh(undo)
    assert repo.read("a.py") == changed and repo.whose("a.py") == ".A..."


def test_a_turn_a_session_or_a_range_alone(repo, agent):
    base, first, second, others, mine = repo.read("a.py"), code(2), code(), code(), code()
    agent.send("prompt")
    agent.insert("a.py", 0, first)
    agent.send("prompt")
    agent.insert("a.py", 1, second, remove=1)
    repo.agent("two").insert("a.py", 2, others)
    repo.insert("a.py", 3, mine)
    take_out(repo, session="one", turn=2)
    assert repo.read("a.py") == first + others + mine + base
    take_out(repo, ranges=[(2, 2)])
    assert repo.read("a.py") == first[:1] + others + mine + base
    take_out(repo, session="two")
    assert repo.whose("a.py") == "AH....."


def test_human_lines_that_the_agent_replaced_or_deleted_come_back_as_the_humans(repo, agent):
    repo.insert("a.py", 0, code(2))
    repo.insert("a.py", 6, [], remove=1)
    mine = repo.read("a.py")
    agent.insert("a.py", 0, code(3), remove=1)
    agent.insert("a.py", 3, [], remove=2)
    take_out(repo)
    assert repo.read("a.py") == mine and repo.whose("a.py") == "HH...." and not repo.status().losses


def test_the_humans_work_comes_back_though_the_agent_left_the_tree_clean(repo, agent):
    repo.insert("a.py", 0, code())
    repo.write("notes.md", notes := code())
    mine = repo.read("a.py")
    agent.insert("a.py", 0, [], remove=1)
    with agent.window():
        (repo.root / "notes.md").unlink()
    take_out(repo)
    assert (repo.read("a.py"), repo.read("notes.md")) == (mine, notes)
    agent.insert("a.py", 0, [], remove=1)
    repo.write("a.py", mine)
    assert take_out(repo) == []


def test_a_line_that_both_wrote_is_a_conflict_and_stays(repo, agent):
    base = repo.read("a.py")
    agent.insert("a.py", 0, theirs := code(2), remove=2)
    repo.insert("a.py", 1, [tweaked(theirs[1])], remove=1)
    assert "conflict at line 2" in repo.coedit("revert", "--yes")
    assert repo.read("a.py") == [base[0], tweaked(theirs[1]), *base[2:]]


def test_files_made_deleted_renamed_and_reformatted(repo, agent):
    repo.write("c.py", code(3))
    repo.write("logo.png", ["\0old"])
    repo.commit()
    agent.shell(
        "mkdir new; echo x > new/f; : > empty; rm b.py; mv c.py d.py; echo more >> d.py; printf '\\0' > logo.png"
    )
    agent.shell("sed -i 's/^/  /; s/, /,\\n/' a.py")
    take_out(repo)
    assert repo.git("status", "--porcelain") == "" and not (repo.root / "new").exists()


def test_a_block_that_the_agent_moved_goes_back_and_is_never_dropped(repo, agent):
    repo.insert("a.py", 0, block := code(3))
    mine, other = repo.read("a.py"), repo.read("b.py")
    with agent.window():
        repo.insert("a.py", 0, [], remove=3)
        repo.insert("b.py", 0, block + code())
    assert take_out(repo, paths=["b.py"])[0].doubtful == 1 and repo.read("b.py") == block + other
    take_out(repo)
    assert (repo.read("a.py"), repo.read("b.py")) == (mine, other)


def test_only_what_is_uncommitted_goes_even_after_a_stash(repo, agent):
    agent.insert("a.py", 0, code(2), remove=1)
    repo.commit()
    committed = repo.read("a.py")
    agent.insert("a.py", 0, code(), remove=1)
    agent.insert("a.py", 3, [], remove=1)
    repo.git("stash", "-q")
    repo.status()
    repo.git("stash", "pop", "-q")
    take_out(repo)
    assert repo.read("a.py") == committed and coedit.log(cwd=repo.root)[0].action == "revert"


def indented(lines):
    return [f"  {line}" for line in lines]


def stripped(lines):
    return [line.strip() for line in lines]


def cut_and_undo(repo, path="a.py", at=0, count=3):
    lines = repo.read(path)
    repo.insert(path, at, [], remove=count)
    repo.status()
    repo.write(path, lines)


def stash_and_pop(repo):
    if repo.git("status", "--porcelain"):
        repo.git("stash", "-qu")
        repo.status()
        repo.git("stash", "pop", "-q")


def revert_and_undo(repo):
    repo.coedit("restore", "a.py", "--to", str(take_out(repo)[0].replaces))


def undo_and_redo(repo):
    lines = repo.read("a.py")
    repo.write("a.py", [f"{line}\n" for line in repo.git("show", "HEAD:a.py").splitlines()])
    repo.status()
    repo.write("a.py", lines)


MEDDLINGS = {
    "indent": lambda repo: repo.write("a.py", indented(repo.read("a.py"))),
    "rewrap": lambda repo: repo.write("a.py", [line.replace(", ", ",\n") for line in repo.read("a.py")]),
    "move": lambda repo: repo.write("a.py", repo.read("a.py")[3:] + repo.read("a.py")[:3]),
    "delete": lambda repo: repo.insert("a.py", 0, [], remove=3),
    "cut and undo": cut_and_undo,
    "undo and redo": undo_and_redo,
    "stash and pop": stash_and_pop,
    "revert and undo": revert_and_undo,
}


@pytest.mark.parametrize("meddling", MEDDLINGS)
def test_what_the_agent_replaced_comes_back_whatever_has_happened_to_its_lines(repo, agent, meddling):
    repo.insert("a.py", 0, code())
    mine = repo.read("a.py")
    agent.insert("a.py", 0, code(3), remove=2)
    MEDDLINGS[meddling](repo)
    take_out(repo)
    assert "".join(repo.read("a.py")).split() == "".join(mine).split() and repo.whose("a.py")[0] == "H"


def test_it_follows_the_agents_changes_through_a_merge_with_autostash(repo, agent):
    repo.git("checkout", "-qb", "side")
    repo.insert("a.py", 7, code())
    repo.commit()
    merged = repo.read("a.py")
    repo.git("checkout", "-q", "main")
    repo.insert("a.py", 0, mine := code())
    agent.insert("a.py", 0, code(), remove=2)
    agent.insert("a.py", 2, [], remove=1)
    repo.git("stash", "-q")
    repo.status()
    repo.git("merge", "-q", "side")
    repo.status()
    repo.git("stash", "pop", "-q")
    take_out(repo)
    assert repo.read("a.py") == mine + merged
    repo.git("reset", "-q", "--hard", "HEAD~")
    agent.insert("a.py", 0, code(), remove=2)
    repo.git("merge", "-q", "--autostash", "side")
    take_out(repo)
    assert repo.read("a.py") == merged


def test_a_line_that_another_session_replaced_keeps_its_link(repo, agent):
    base = repo.read("a.py")
    agent.insert("a.py", 1, first := code(), remove=1)
    repo.agent("two").insert("a.py", 1, code(), remove=1)
    assert take_out(repo, session="one") == []
    take_out(repo, session="two")
    assert repo.read("a.py") == base[:1] + first + base[2:]
    take_out(repo, session="one")
    assert repo.read("a.py") == base


def test_a_reworked_line_stays_alone_and_the_rest_of_that_edit_is_undone(repo, agent):
    base = repo.read("a.py")
    repo.insert("a.py", 0, mine := code(3))
    agent.insert("a.py", 0, [tweaked(mine[1])], remove=2)
    agent.insert("a.py", 1, [*code(), tweaked(mine[2])], remove=1)
    assert take_out(repo)[0].conflicts == [1, 3]
    assert repo.read("a.py") == [mine[0], tweaked(mine[1]), tweaked(mine[2]), *base]


def test_line_ends_a_bom_and_a_final_newline_go_back(repo, agent):
    files = {"crlf": ["a = 1\r\n", "b = 2\r\n"], "bom": ["\ufeffa = 1\n", "b = 2\n"], "end": ["a = 1\n", "b = 2"]}
    files["plain"] = ["a = 1\n", "b = 2\n"]
    for name, lines in files.items():
        repo.write(name, lines)
    repo.commit()
    with agent.window():
        for name in files:
            repo.write(name, ["\ufeffa = 1\r\n", "b = 2\r\n"] if name == "plain" else files["plain"])
    repo.insert("crlf", 2, ["mine = 3\n"])
    files["crlf"].append("mine = 3\r\n")
    take_out(repo)
    assert {name: repo.read(name) for name in files} == files


def test_a_file_stays_as_the_human_left_it_whether_deleted_or_empty(repo, agent):
    repo.write("empty", [])
    agent.insert("empty", 0, code())
    agent.insert("a.py", 0, code(), remove=1)
    agent.insert("a.py", 3, [], remove=1)
    (repo.root / "a.py").unlink()
    take_out(repo)
    assert not (repo.root / "a.py").exists() and repo.read("empty") == []


def test_renames_go_back_unless_the_name_is_taken(repo, agent):
    base, other = repo.read("a.py"), repo.read("b.py")
    repo.write("n.md", notes := code(3))
    agent.shell("mv n.md o.md; mv a.py c.py; mv b.py d.py")
    agent.shell("mv o.md p.md; mkdir a.py; echo x > a.py/f")
    agent.insert("d.py", 0, code(), remove=1)
    repo.insert("c.py", 0, mine := code())
    repo.write("b.py", new := code())
    take_out(repo)
    tree = {path.name: repo.read(path.name) for path in repo.root.glob("[!.]*")}
    assert tree == {"n.md": notes, "a.py": mine + base, "b.py": new, "d.py": other}


def test_the_agents_committed_lines_stay_though_the_human_has_moved_or_respaced_them(repo, agent):
    agent.insert("a.py", 0, theirs := code(4), remove=1)
    repo.commit()
    repo.insert("a.py", 0, indented(theirs[:1]), remove=4)
    repo.insert("b.py", 0, theirs[1:])
    assert take_out(repo) == [] and take_out(repo, paths=["b.py"]) == []


def test_after_a_partial_commit_only_the_rest_goes(repo, agent):
    agent.insert("a.py", 0, code(), remove=1)
    agent.insert("a.py", 2, [], remove=1)
    committed = repo.read("a.py")
    repo.git("add", "a.py")
    agent.insert("a.py", 3, code(), remove=1)
    repo.git("commit", "-qm", "part")
    take_out(repo)
    assert repo.read("a.py") == committed


def test_committed_lines_come_back_though_the_early_versions_are_pruned(repo, agent):
    base = repo.read("a.py")
    agent.insert("a.py", 1, code(), remove=2)
    repo.insert("a.py", 0, mine := code())
    repo.status()
    repo.configure(keepDays=0, maxStoreBytes=0)
    repo.coedit("gc")
    take_out(repo)
    assert repo.read("a.py") == mine + base


def test_a_change_of_the_humans_that_the_agent_undid_is_made_again(repo, agent):
    base = repo.read("a.py")
    repo.write("a.py", mine := [tweaked(base[0]), *base[1:4]])
    repo.status()
    with agent.window():
        repo.write("a.py", base + code())
    take_out(repo)
    assert repo.read("a.py") == mine


def test_a_line_that_the_human_has_typed_again_is_not_doubled(repo, agent):
    base = repo.read("a.py")
    agent.insert("a.py", 1, code(2), remove=3)
    agent.insert("a.py", 0, code())
    repo.insert("a.py", 3, base[2:3])
    take_out(repo)
    assert repo.read("a.py") == base


def test_a_second_revert_leaves_moved_lines_where_the_first_put_them(repo, agent):
    repo.write("a.py", first := code(12))
    second = repo.read("b.py")
    for to, at in (("a.py", 6), ("b.py", 1)):
        with agent.window():
            moved = repo.read("a.py")[:3]
            repo.insert("a.py", 0, [], remove=3)
            repo.insert(to, at, moved)
    repo.insert("b.py", 0, mine := code())
    take_out(repo)
    assert (repo.read("a.py"), repo.read("b.py")) == (first, mine + second) and take_out(repo) == []


def test_a_selection_that_matches_nothing_says_why(repo, agent):
    agent.insert("a.py", 0, code())
    assert "Nothing to revert for session typo" in repo.coedit("revert", "--session", "typo", "--yes")
    assert "ends at line 6" in repo.refusal("revert", "a.py", "-L", "99,100", "--yes")


COMMON = ["\n", "}\n", "return None\n"]
PATHS = ["a.py", "b.py"]


def block(chance):
    return [chance.choice(COMMON) if chance.random() < 0.4 else code()[0] for _ in range(chance.randrange(5))]


def shuffle(repo, chance):
    """Re-indent a file, or move a block within it or to the other."""
    path, to = chance.choice(PATHS), chance.choice(PATHS)
    lines = repo.read(path)
    starts = [at for at in range(len(lines) - 2) if all("name" in line for line in lines[at : at + 3])]
    if not starts or chance.random() < 0.4:
        repo.write(path, indented(lines))
    else:
        repo.insert(path, at := chance.choice(starts), [], remove=3)
        repo.insert(to, chance.randint(0, len(repo.read(to))), lines[at : at + 3])


def agents_turn(repo, agent, chance):
    """Returns the lines that it wrote."""
    path, new = chance.choice(PATHS), block(chance)
    with agent.window():
        if chance.random() < 0.25:
            shuffle(repo, chance)
            return []
        repo.insert(path, chance.randint(0, len(repo.read(path))), new, remove=chance.randrange(3))
    return new


def fidget(repo, chance):
    """Something that the human does and takes back."""
    if chance.random() < 0.5:
        stash_and_pop(repo)
    else:
        cut_and_undo(repo, chance.choice(PATHS), chance.randrange(5), chance.randint(1, 4))


def distinct(repo):
    return sorted(line.strip() for path in PATHS for line in repo.read(path) if "name" in line)


@pytest.mark.parametrize("seed", range(3))
def test_reverting_gives_back_the_very_bytes_that_the_human_left(repo, agent, seed):
    chance = random.Random(seed)
    for step in range(6):
        repo.insert(chance.choice(PATHS), chance.randrange(6), block(chance))
        if step == 2:
            repo.commit("--allow-empty")
    repo.status()
    mine = [repo.read(path) for path in PATHS]
    for _ in range(14):
        agents_turn(repo, agent, chance) if chance.random() < 0.75 else fidget(repo, chance)
        repo.status()
    take_out(repo)
    assert [repo.read(path) for path in PATHS] == mine and take_out(repo) == []


@pytest.mark.parametrize("seed", range(4))
def test_reverting_two_sessions_in_either_order_leaves_each_of_the_humans_lines_once(repo, seed):
    chance, mine, wrote = random.Random(seed), distinct(repo), {"one": set(), "two": set()}
    for _ in range(22):
        roll, path, session = chance.random(), chance.choice(PATHS), chance.choice(list(wrote))
        if roll < 0.5:
            wrote[session] |= set(stripped(agents_turn(repo, repo.agent(session), chance)))
        elif roll < 0.7:
            repo.insert(path, chance.randint(0, len(repo.read(path))), new := block(chance))
            mine += [line for line in stripped(new) if "name" in line]
        else:
            (shuffle if roll < 0.85 else fidget)(repo, chance)
        repo.status()
    for session in sorted(wrote, reverse=seed % 2):
        others = set(distinct(repo)) - wrote[session]
        take_out(repo, session=session)
        left = distinct(repo)
        assert others <= set(left) and wrote[session].isdisjoint(left) and len(set(left)) == len(left)
    take_out(repo)
    assert distinct(repo) == sorted(mine)
