"""What a project says of its own files and people, in `.gitattributes` and `.mailmap`."""

import os
from collections.abc import Callable
from functools import cache

import pygit2

from coedit.git.repo import Repo


def generated(repo: Repo, path: str) -> bool | None:
    """The `linguist-generated` attribute as it stands today; None where it is not given."""
    value = repo.libgit.get_attr(os.fsencode(path), "linguist-generated")
    return None if value is None else value not in (False, "false")


def mailmap(repo: Repo) -> Callable[[str], str]:
    """Gives the proper form of a `Name <email>`."""
    table = pygit2.Mailmap.from_repository(repo.libgit)

    @cache
    def proper(identity: str) -> str:
        name, _, email = identity.removesuffix(">").rpartition(" <")
        return "{} <{}>".format(*table.resolve(name, email))

    return proper
