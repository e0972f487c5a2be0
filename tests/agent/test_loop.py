"""The Python API, and what the model is told."""

import asyncio
from contextlib import aclosing

import pytest
from pydantic_ai import Tool

from coedit import CoeditError
from coedit.agent import CodingAgent
from tests.agent.scripted import Run, Script, bash, call, is_running, read, write


def test_a_run_is_a_stream_of_typed_events(plain):
    run = Run(plain, read("a.py"))
    assert [event.type for event in run.events] == [
        *("agent_start", "turn_start", "tool_execution_start", "tool_execution_end", "turn_end"),
        *("turn_start", "message_update", "turn_end", "agent_end"),
    ]
    assert (run.end.outcome, run.end.text, len(run.end.messages)) == ("done", "Done.", 4)


def test_a_conversation_goes_on_from_earlier_messages(plain):
    earlier = Run(plain, prompt="Remember 1234").end.messages
    assert "Remember 1234" in Run(plain, messages=earlier).script.requests[0]


def test_custom_tools_are_validated_and_their_errors_go_to_the_model(plain):
    def halve(number: int) -> dict:
        return {"half": 10 // number}

    run = Run(plain, call("halve", number=2), call("halve", number="x"), call("halve", number=0), tools=[halve])
    assert run.failed == [False, True, True] and run.results[0] == '{"half":5}'
    assert run.end.outcome == "done"


def test_a_custom_tool_cannot_take_a_built_in_name(plain):
    assert "'read'" in Run(plain, tools=[Tool(lambda: "", name="read")]).of("error")[0].message


@pytest.mark.parametrize("options", [{"mode": "yolo"}, {"allowed_paths": "/tmp"}, {"cwd": "absent"}])
def test_bad_options_are_refused(plain, options):
    with pytest.raises(CoeditError):
        CodingAgent(Script().model, **{"cwd": plain.root, **options})


def test_stopping_ends_the_command_and_keeps_the_conversation(plain):
    script = Script([bash("echo $$ > pid.part; mv pid.part pid; exec sleep 60"), write("never")])

    async def stop_once_running(agent):
        while not (plain.root / "pid").exists():
            await asyncio.sleep(0.01)
        agent.stop()

    async def main():
        async with CodingAgent(script.model, cwd=plain.root, mode="bypassPermissions") as agent:
            stopper = asyncio.create_task(stop_once_running(agent))
            stopped = [event async for event in agent.run("First words")]
            await stopper
            assert not is_running(plain, "pid")
            return stopped[-1], [event async for event in agent.run("Again")][-1]

    assert [end.outcome for end in asyncio.run(main())] == ["stopped", "done"]
    assert "First words" in script.requests[-1] and not (plain.root / "never").exists()


def test_a_caller_that_leaves_stops_the_run(plain):
    async def main():
        async with CodingAgent(Script(write("never")).model, cwd=plain.root) as agent:
            async with aclosing(agent.run("Go")) as run:
                async for event in run:
                    if event.type == "tool_execution_start":
                        break
            return [event async for event in agent.run("Again")][-1]

    assert asyncio.run(main()).outcome == "done"
    assert not (plain.root / "never").exists()


def test_mentions_bring_context(plain):
    plain.write("my notes.txt", ["remember the milk\n"])
    plain.sh("echo appended >> b.py")
    prompt = 'See @"my notes.txt", @a.py. Also @tree @diff (@git) but not @property or me@b.py'
    run = Run(plain, prompt=prompt)
    assert [event.tool for event in run.ends] == ["read", "read", "glob", "diff", "git"]
    for words in ("remember the milk", plain.read("a.py")[0].strip(), "+appended", "## main"):
        assert words in run.script.requests[0]


def test_instructions_follow_the_files_in_hand(plain):
    plain.write("AGENTS.md", ["\ufeffTop rule\r\n"])
    plain.write("web/AGENTS.md", ["Web rule\n"])
    plain.write("web/x.ts", ["x\n"])
    plain.write(
        ".claude/rules/ts.md", ["---\r\n", "paths:\r\n", '  - "web/**/*.{ts,tsx}"\r\n', "---\r\n", "TS rule\r\n"]
    )
    plain.write(".cursor/rules/py.mdc", ["---\nglobs: *.pyi, *.py\nalwaysApply: false\n---\nPython rule\n"])
    plain.write(".cursor/rules/manual.mdc", ["---\nglobs:\nalwaysApply: false\n---\nManual rule\n"])
    given = Run(plain, read("web/x.ts"), read("a.py"), system_prompt="Be kind").script.instructions
    names = ("Top", "Web", "TS", "Python", "Manual")
    assert [sum(f"{name} rule" in text for name in names) for text in given] == [1, 3, 4]
    assert given[0].startswith("Be kind") and "Manual" not in given[-1]


def test_a_linked_rule_file_brings_nothing_from_outside(plain):
    plain.sh("ln -s ~/.gitconfig AGENTS.md")
    assert "Tester" not in Run(plain).script.instructions[0]
