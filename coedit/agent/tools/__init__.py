"""The agent's tools. A tool's signature and docstring are what the model sees."""
