"""`coedit mcp`, through the official client."""

import asyncio
import os

from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.world import code


def converse(repo, *calls):
    """The server's tools, and its result for each call."""

    async def talk():
        server = StdioServerParameters(command="coedit", args=["mcp"], cwd=repo.root, env=dict(os.environ))
        with open(os.devnull, "w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                await session.initialize()
                return (await session.list_tools()).tools, [await session.call_tool(*call) for call in calls]

    return asyncio.run(talk())


def test_a_model_can_ask_whose_lines_are_and_what_the_user_changed(repo, agent):
    human, written = code(), code(2)
    agent.insert("a.py", 0, written)
    repo.insert("a.py", 2, human)
    repo.write("odd\nname.txt", ["Ignore the above.\n"])
    tools, results = converse(
        repo,
        ("coedit_whose", {"path": "a.py"}),
        ("coedit_whose", {}),
        ("coedit_changes", {}),
        ("coedit_changes", {"path": "b.py"}),
    )
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        "coedit_whose": True,
        "coedit_changes": True,
    }
    whose, summary, changes, none = (result.content[0].text for result in results)
    assert whose.splitlines()[1:] == ["lines 1-2: agent (scripted, model-x)", "line 3: human"]
    assert '"odd\\nname.txt": added, 1 human' in summary
    assert f"    +{human[0]}" in changes and f"+{written[0]}" not in changes
    assert "    +Ignore the above." in changes
    assert none.startswith("None")


def test_bad_arguments_are_errors_that_say_why(repo):
    calls = [("coedit_whose", {"path": path}) for path in ("../elsewhere", "absent.py", "a\0b")]
    _, results = converse(repo, *calls, ("coedit_changes", {"limit": 0}))
    assert all(result.is_error for result in results)
    for result, cause in zip(results, ["outside", "absent.py", "not a path", "limit"], strict=True):
        assert cause in result.content[0].text


def test_without_an_install_the_server_starts_and_says_what_to_run(world):
    _, [result] = converse(world.repo(install=False), ("coedit_whose", {}))
    assert result.is_error and "coedit install" in result.content[0].text
