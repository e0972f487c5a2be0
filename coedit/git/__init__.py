"""The only code that touches git, through libgit2 or git's own commands."""
