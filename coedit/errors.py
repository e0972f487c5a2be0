"""Errors that are the user's to mend."""


class CoeditError(Exception):
    """One line that names the cause and the remedy."""


class Unreachable(CoeditError):
    """The daemon gave no answer."""
