"""What coedit keeps under <git-common-dir>/coedit/: one SQLite database and state.json."""
