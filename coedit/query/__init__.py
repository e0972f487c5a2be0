"""Read-only answers about the working tree, from the store."""
