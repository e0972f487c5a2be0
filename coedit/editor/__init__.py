"""The language server: it tells the daemon what is typed, and shows origins in any editor."""
