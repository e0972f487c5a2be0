"""The command line: the only code that renders."""
