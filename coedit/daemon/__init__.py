"""The process that watches a repository and is its store's only writer."""
