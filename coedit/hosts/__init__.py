"""One module a host: its payloads, its replies and its installation."""
