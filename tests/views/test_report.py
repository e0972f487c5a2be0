import re
from collections import Counter
from datetime import date, timedelta

import pytest

from coedit.query.report import periods
from tests.world import LETTER, code


def runs(page):
    return "".join(LETTER[origin] for origin in re.findall(r'<div class="(\w+)" title', page))


def test_the_page_has_shares_and_lines_and_prompts_only_when_asked(repo, agent):
    agent.send("prompt", prompt="a private wish")
    agent.write("src/new.py", code(3))
    repo.insert("a.py", 2, code())
    repo.write("uv.lock", code(50))
    repo.commit()
    assert "2 commits, 3 files" in repo.coedit("report", "-o", "../report.html")
    page = (repo.root / "../report.html").read_text()
    assert runs(page) == "-H--A" and "14 lines added in 2 commits" in page
    assert all(f"<th>{row}<td>" in page for row in ("scripted", "model-x", "src"))
    assert "private wish" not in page and "private wish" in repo.coedit("report", "-o", "-", "--prompts")


def test_a_range_colours_only_its_own_lines_and_follows_renames(repo, agent):
    agent.insert("a.py", 2, code())
    repo.commit()
    repo.git("mv", "a.py", "c.py")
    repo.commit()
    page = repo.coedit("report", "HEAD~2..", "-o", "-")
    assert runs(page) == ".A." and "c.py" in page
    bare = repo.coedit("report", "-o", "-", "--max-files", "0")
    assert "Not shown: 2 files" in bare and "name1" not in bare


def test_users_text_stays_text(repo):
    agent = repo.agent(model='"><img src=x>')
    agent.send("prompt", prompt='"><img src=x>')
    agent.write("<img src=x>/\udce9.py", ["</pre><img src=x> {{ 7 * 7 }} caf\udce9\n"])
    repo.commit()
    page = repo.coedit("report", "-o", "-", "--prompts")
    assert "<img" not in page and "&lt;/pre&gt;&lt;img src=x&gt; {{ 7 * 7 }}" in page


def test_a_refusal_leaves_an_earlier_page_alone(world):
    repo = world.repo(install=False)
    repo.write("report.html", ["earlier"])
    assert "not a commit or a range" in repo.refusal("report", "nope", "-o", "report.html")
    assert "no commits in that range" in repo.refusal("report", "HEAD..", "-o", "report.html")
    assert "folder that exists" in repo.refusal("report", "-o", "missing/report.html")
    assert repo.read("report.html") == ["earlier"]
    assert "coedit notes fetch" in repo.coedit("report", "-o", "-")


@pytest.mark.parametrize("days, unit", [(0, "day"), (100, "week"), (1000, "month"), (4000, "quarter"), (9000, "year")])
def test_periods_stay_few_and_lose_no_line(days, unit):
    first = date(2001, 12, 31)
    found, columns = periods({first: Counter(human=2)} | {first + timedelta(days): Counter(human=2, agent=3)})
    assert found == unit and len(columns) <= 60 and list(columns) == sorted(columns)
    assert sum(counts["agent"] for counts in columns.values()) == 3
