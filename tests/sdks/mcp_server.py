"""An MCP server for both protocol versions: mcp_server.py [--http]"""

import asyncio
import sys
import warnings
from typing import Annotated

from mcp import types
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from mcp.shared.exceptions import MCPDeprecationWarning
from pydantic import BaseModel

from loopback import serve

warnings.simplefilter("ignore", MCPDeprecationWarning)


async def declare(ctx, call_next):
    """MCPServer sends logs and list changes without declaring that it does."""
    result = await call_next(ctx)
    if ctx.method in ("initialize", "server/discover"):
        result["capabilities"] |= {"logging": {}, "tools": {"listChanged": True}}
    return result


server = MCPServer("python", version="1", log_level="ERROR", middleware=[declare])
tool = server.tool(structured_output=False)


class Person(BaseModel):
    name: str


def ask_name():
    return Elicit("Who?", Person)


def ask_greeting():
    content = types.TextContent(text="Greet.")
    return Sample([types.SamplingMessage(role="user", content=content)], max_tokens=9)


def ask_roots():
    return ListRoots()


@tool
async def echo(text: str, delay: int = 0):
    await asyncio.sleep(delay / 1000)
    return text


@tool
async def count(ctx: Context):
    await ctx.info("counting")
    for step in (1, 2, 3):
        await ctx.report_progress(step, 3)
        await asyncio.sleep(0.02)
    return "counted"


@tool
async def hang(ctx: Context):
    await ctx.report_progress(1)
    await asyncio.Event().wait()


@tool
async def greet(
    person: Annotated[Person, Resolve(ask_name)],
    greeting: Annotated[types.CreateMessageResult, Resolve(ask_greeting)],
    roots: Annotated[types.ListRootsResult, Resolve(ask_roots)],
):
    return f"{greeting.content.text} {person.name} in {roots.roots[0].name}"


@tool
async def change(ctx: Context):
    if ctx.protocol_version == "2025-11-25":
        await ctx.session.send_ping()
        await ctx.session.send_tool_list_changed()
    else:
        await ctx.notify_tools_changed()
    return "changed"


if "--http" in sys.argv:
    serve(lambda _: server.streamable_http_app(streamable_http_path="/rpc"))
else:
    server.run()
