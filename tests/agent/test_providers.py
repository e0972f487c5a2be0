"""The real OpenAI and Anthropic clients, against a scripted server."""

import os

import pytest

from coedit import CoeditError
from coedit.agent import models
from coedit.agent.project import Project
from tests.agent.provider import LAST_WORDS, MALFORMED, TOO_LONG, Cut, Refusal
from tests.agent.scripted import Run, read, write


@pytest.fixture(params=["anthropic", "chat", "responses"])
def run(request, plain, provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY" if request.param == "anthropic" else "OPENAI_API_KEY", "dummy")

    def run(*steps, **options):
        model = models.choose(Project.at(plain.root), None, provider.url if request.param == "chat" else None)
        model.client.base_url = provider.url
        provider.steps += steps
        return Run(plain, model=model, **options)

    return run


def test_a_tool_call_goes_round(run, plain, provider):
    done = run(write("new.txt", "héllo\n"), read("new.txt"))
    assert (done.end.outcome, done.end.text) == ("done", LAST_WORDS)
    assert plain.read("new.txt") == ["héllo\n"]
    assert "1\\théllo" in provider.requests[-1]
    assert set(provider.keys) == {"dummy"}


def test_an_image_reaches_the_model(run, plain, provider):
    (plain.root / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    assert run(read("shot.png")).end.outcome == "done"
    assert "iVBORw0KGgo=" in provider.requests[-1]


def test_a_passing_rate_limit_is_waited_out(run):
    assert run(Refusal(429)).end.text == LAST_WORDS


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([Refusal(429)] * 3, "rate limit"),
        ([Refusal(401)], "refused the key"),
        ([Refusal(500)] * 3, "HTTP 500"),
        ([Cut(abruptly=True)], "was cut"),
        ([Cut(abruptly=False)], "was cut"),
        ([Cut(abruptly=False, call=MALFORMED)], "was cut"),
        ([TOO_LONG], "limit on length"),
    ],
)
def test_a_failure_is_one_line_and_the_conversation_goes_on(run, provider, steps, words):
    failed = run(write("kept.txt"), *steps, prompt="First words")
    [error] = failed.of("error")
    assert words in error.message and "\n" not in error.message
    assert failed.end.outcome == "failed"
    assert run(messages=failed.end.messages).end.outcome == "done"
    assert "First words" in provider.requests[-1] and "Done: edit kept.txt" in provider.requests[-1]


def test_a_prompt_whose_first_request_fails_is_kept(run, provider):
    run(messages=run(Refusal(401), prompt="First words").end.messages)
    assert "First words" in provider.requests[-1]


def test_malformed_arguments_go_back_to_the_model(run, provider):
    done = run(MALFORMED, ("nonesuch", {}), read("a.py"))
    assert done.failed == [True, True, False] and done.end.outcome == "done"
    assert "JSON" in done.results[0] and "Invalid JSON" in provider.requests[1]


def test_a_model_that_never_mends_its_call_is_given_up_on(run):
    assert "invalid tool calls" in run(*[MALFORMED] * 5).of("error")[0].message


@pytest.mark.parametrize(
    "text", ["OPENAI_API_KEY=sk-1\n", '\ufeffexport OPENAI_API_KEY="sk-1" # mine\r\n', "\n\nopenai_api_key = sk-1"]
)
def test_a_key_is_read_from_dotenv_as_people_save_it(plain, provider, text):
    plain.write(".env", [text])
    Run(plain, model="any", base_url=provider.url)
    assert provider.keys == ["sk-1"]


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_dotenv_gives_keys_only(plain, provider, name):
    lines = [f"{name.upper()}_API_KEY=sk-1\n", f"{name.upper()}_BASE_URL={provider.url}\n"]
    plain.write(".env", [*lines, f"HTTPS_PROXY={provider.url}\n"])
    before = dict(os.environ)
    assert models.choose(Project.at(plain.root), None, None).base_url.startswith(f"https://api.{name}.com")
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("model", "base_url", "words"),
    [
        (None, None, "Set ANTHROPIC_API_KEY or OPENAI_API_KEY"),
        ("claude-x", None, "Set ANTHROPIC_API_KEY"),
        ("llama3:8b", None, "needs --base-url"),
        (None, "localhost:1", "not a server's address"),
        (None, "http://[", "not a server's address"),
        (None, "http://localhost:port", "not a server's address"),
    ],
)
def test_a_model_that_is_not_set_up_says_how(plain, model, base_url, words):
    with pytest.raises(CoeditError, match=words):
        models.choose(Project.at(plain.root), model, base_url)
