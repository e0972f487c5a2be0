"""Who wrote what each commit adds, and the shares over a range."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from coedit.attribution.marks import Author
from coedit.errors import CoeditError
from coedit.git import project
from coedit.git.repo import Commit, Repo
from coedit.git.run import GitError
from coedit.history.added import added_files
from coedit.results import Origin

if TYPE_CHECKING:
    from coedit.history.authors import Authors

ORIGINS = (Origin.AGENT, Origin.HUMAN, Origin.BOTH, Origin.UNKNOWN, Origin.UNRECORDED)
_LOCK_ENDINGS = (".lock", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl")
_LOCK_NAMES = ("go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved", "pylock.toml")

Counts = dict[str, int]
"""Lines by origin. All five origins are there."""


class Written(NamedTuple):
    commit: Commit
    files: dict[str, dict[int, Author]]
    """For each path, the author of each added line, by its number."""


@dataclass
class Stats:
    commits: int = 0
    added: Counts = field(default_factory=lambda: counts(()))
    agents: dict[str, Counts] = field(default_factory=dict)
    models: dict[str, Counts] = field(default_factory=dict)
    authors: dict[str, Counts] = field(default_factory=dict)
    folders: dict[str, Counts] = field(default_factory=dict)


def counts(authors: Iterable[Author]) -> Counts:
    found = Counter(author.origin for author in authors)
    return {origin.value: found[origin] for origin in ORIGINS}


def commits(repo: Repo, revisions: str | None = None, since: str | None = None) -> list[str]:
    """The commits of a range as `git log` reads it, newest first. With no range, the current branch's."""
    if revisions is None and repo.head() is None:
        return []
    try:
        return repo.rev_list(revisions or "HEAD", options=["--topo-order", *([f"--since={since}"] if since else [])])
    except GitError:
        raise CoeditError(f"{revisions} is not a commit or a range here. Give one such as main..HEAD") from None


def is_generated(repo: Repo, path: str) -> bool:
    """A lock file or one marked `linguist-generated`. The attribute has the last word."""
    said = project.generated(repo, path)
    return path.endswith(_LOCK_ENDINGS) or path.rpartition("/")[2] in _LOCK_NAMES if said is None else said


def written(
    repo: Repo, authors: "Authors", ids: Iterable[str], limit: int, generated: bool = False
) -> Iterator[Written]:
    """One item for each commit. Generated files are left out unless asked for."""
    for commit in filter(None, map(repo.commit, ids)):
        files = [file for file in added_files(repo, commit, limit) if generated or not is_generated(repo, file.path)]
        yield Written(
            commit, {f.path: {i + 1: authors.added(commit.id, f.path, i + 1) for i in f.added} for f in files}
        )


def tally(repo: Repo, history: Iterable[Written], depth: int = 1) -> Stats:
    """Folders are cut to `depth` levels. Each table has its largest row first."""
    stats, proper = Stats(), project.mailmap(repo)
    for commit, files in history:
        stats.commits += 1
        for path, lines in files.items():
            folder = "/".join(path.split("/")[:-1][:depth]) or "."
            for author, number in Counter(lines.values()).items():
                rows = [(stats.authors, proper(commit.author)), (stats.folders, folder)]
                if author.origin in (Origin.AGENT, Origin.BOTH):
                    rows.append((stats.agents, (author.agent and author.agent.tool) or "unknown"))
                    rows.append((stats.models, (author.agent and author.agent.model) or "unknown"))
                for row in (stats.added, *(table.setdefault(name, counts(())) for table, name in rows)):
                    row[author.origin.value] += number
    tables = (stats.agents, stats.models, stats.authors, stats.folders)
    ordered = (dict(sorted(table.items(), key=lambda row: (-sum(row[1].values()), row[0]))) for table in tables)
    return Stats(stats.commits, stats.added, *ordered)
