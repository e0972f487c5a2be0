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


@pytest.mark.parametrize("seed", range(3))
def test_reverting_leaves_exactly_what_the_human_wrote_and_did_not_delete(repo, agent, seed):
    chance, expected = random.Random(seed), repo.read("a.py")
    for _ in range(30):
        at, new = chance.randint(0, len(repo.read("a.py"))), code(chance.randrange(3))
        if chance.random() < 0.6:
            agent.insert("a.py", at, new, remove=chance.randrange(3))
        else:
            expected += new
            repo.insert("a.py", at, new)
    take_out(repo)
    assert sorted(repo.read("a.py")) == sorted(expected)
