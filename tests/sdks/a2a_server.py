"""An A2A agent whose behaviour the text of a message picks."""

import asyncio
import logging

from a2a import helpers, types
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette

from loopback import serve

# The client provokes refusals, and the SDK warns of each.
logging.disable(logging.WARNING)


class Agent(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text == "hello":
            return await event_queue.enqueue_event(helpers.new_text_message("hi"))
        if not context.current_task:
            task = helpers.new_task_from_user_message(context.message)
            await event_queue.enqueue_event(task)
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        if text == "ask":
            await task.requires_input(task.new_agent_message([types.Part(text="Who?")]))
        elif text == "fail":
            await task.failed()
        elif text == "hang":
            await asyncio.Event().wait()
        else:
            await asyncio.sleep(0.1)
            await task.add_artifact([types.Part(text=text)])
            await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def make_app(url):
    card = types.AgentCard(
        name="python",
        description="Echoes.",
        version="1",
        supported_interfaces=[
            {"url": url, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}
        ],
        capabilities={"streaming": True},
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[{"id": "echo", "name": "echo", "description": "Echoes.", "tags": ["echo"]}],
    )
    handler = DefaultRequestHandler(Agent(), InMemoryTaskStore(), card)
    return Starlette(routes=create_jsonrpc_routes(handler, "/rpc"))


serve(make_app)
