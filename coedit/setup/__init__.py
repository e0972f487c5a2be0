"""Putting coedit into a repository, checking it, and taking it out."""
