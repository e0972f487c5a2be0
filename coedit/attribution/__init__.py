"""The rules: whose a line is, and what the guard makes of it. Nothing here does I/O."""
