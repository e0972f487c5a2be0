"""Masking secrets in prompts and commands before they are stored."""

import importlib
import re
from functools import cache

MASK = "[masked]"
_LOOKAHEAD = 2000
# The detectors of detect-secrets whose patterns find a secret by its shape.
_PLUGINS = (
    "artifactory aws azure_storage_key basic_auth discord github_token gitlab_token jwt mailchimp npm openai "
    "pypi_token sendgrid slack square_oauth stripe telegram_token twilio"
).split()
_MORE = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*?(-----END [A-Z ]*-----|\Z)",
    r"\b(sk-[\w-]{20,}|github_pat_\w{20,}|AIza[\w-]{30,}|hf_\w{30,}|npm_\w{30,}|eyJ[\w-]{8,}\.eyJ[\w.-]+)",
)
_NAMED = re.compile(
    r"""(?i)((?:authorization:\s*(?:basic|token)|\bbearer)\s+(?=\S{8})|--(?:password|token|api-key|secret)\s+"""
    r"""|(?:password|passwd|secret|token|api[_-]?key|(?:access|secret|private)[_-]?key)["']?\s?[=:]\s?)"""
    r"""("[^"\n]+"|'[^'\n]+'|[^\s"'&;]{4,})"""
)


@cache
def patterns() -> list[re.Pattern[str]]:
    from detect_secrets.plugins.base import RegexBasedDetector

    for name in _PLUGINS:
        importlib.import_module(f"detect_secrets.plugins.{name}")
    detectors = [kind() for kind in RegexBasedDetector.__subclasses__() if kind.__module__.split(".")[-1] in _PLUGINS]
    return [*map(re.compile, _MORE), *(pattern for detector in detectors for pattern in detector.denylist)]


def excerpt(text: str, length: int) -> str:
    """The start of a text. Masking comes before cutting, so that no half of a secret is left."""
    text = text[: length + _LOOKAHEAD]
    for pattern in patterns():
        text = pattern.sub(MASK, text)
    return _NAMED.sub(rf"\1{MASK}", text)[:length]
