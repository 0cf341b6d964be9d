"""An MCP client: mcp_client.py VERSION [--large] (URL | SERVER...)"""

import asyncio
import sys
import warnings

from mcp import Client, MCPError, StdioServerParameters, types
from mcp.shared.exceptions import MCPDeprecationWarning

warnings.simplefilter("ignore", MCPDeprecationWarning)
version, *target = sys.argv[1:]
large = target[0] == "--large"
command, *args = target[large:]
http = command.startswith("http://")
legacy = version == "2025-11-25"
logged, changed = asyncio.Event(), asyncio.Event()


async def elicit(_context, _params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def sample(_context, _params):
    content = types.TextContent(text="Hello")
    return types.CreateMessageResult(role="assistant", content=content, model="none")


async def list_roots(_context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///demo", name="demo")])


async def notice(message):
    if isinstance(message, types.LoggingMessageNotification):
        logged.set()
    if isinstance(message, types.ToolListChangedNotification):
        changed.set()


async def exercise(client):
    steps = asyncio.Queue()

    async def progress(step, _total, _message):
        steps.put_nowait(step)

    async def call(name, progress=None, **arguments):
        result = await client.call_tool(name, arguments, progress_callback=progress)
        return result.content[0].text

    assert client.protocol_version == version
    assert "echo" in [tool.name for tool in (await client.list_tools()).tools]
    assert await call("count", progress) == "counted"
    assert [await steps.get() for _ in range(3)] == [1, 2, 3]
    await logged.wait()
    assert await call("greet") == "Hello Ada in demo"
    echoes = [call("echo", text=str(delay), delay=delay) for delay in (90, 50, 10)]
    assert await asyncio.gather(*echoes) == ["90", "50", "10"]

    assert (await client.call_tool("echo", {"text": []})).is_error
    (error,) = await asyncio.gather(client.get_prompt("none"), return_exceptions=True)
    assert isinstance(error, MCPError)

    if legacy:
        await client.send_ping()
        assert await call("change") == "changed"
        await changed.wait()
    # Over HTTP, 2026-07-28 cancels by hanging up, which no body shows.
    elif not http:
        async with client.listen(tools_list_changed=True) as subscription:
            assert await call("change") == "changed"
            await anext(subscription)
    if legacy or not http:
        hanging = asyncio.create_task(call("hang", progress))
        await steps.get()
        hanging.cancel()
        await asyncio.wait([hanging])

    text = "é世界🙂\u2028\n" * 65_536 if large else "bye"
    assert await call("echo", text=text) == text


async def main():
    async with Client(
        command if http else StdioServerParameters(command=command, args=args),
        mode="legacy" if legacy else "auto",
        elicitation_callback=elicit,
        sampling_callback=sample,
        list_roots_callback=list_roots,
        message_handler=notice,
        log_level="info",
    ) as client:
        await exercise(client)


asyncio.run(main())
