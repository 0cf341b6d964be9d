"""A client of a2a_server.py: a2a_client.py URL"""

import asyncio
import sys
from uuid import uuid4

import httpx
from a2a import types
from a2a.client.transports.jsonrpc import JsonRpcTransport
from a2a.types import CancelTaskRequest, GetTaskRequest, SubscribeToTaskRequest
from a2a.utils import errors


def message(text, at_once=False, **ids):
    body = {"message_id": str(uuid4()), "role": "ROLE_USER", "parts": [{"text": text}], **ids}
    return types.SendMessageRequest(message=body, configuration={"return_immediately": at_once})


def state(task):
    return types.TaskState.Name(task.status.state).removeprefix("TASK_STATE_")


async def drain(stream):
    return [event async for event in stream]


async def refused(call, kind):
    (error,) = await asyncio.gather(call, return_exceptions=True)
    assert isinstance(error, kind), repr(error)


async def exercise(agent):
    send, stream = agent.send_message, agent.send_message_streaming

    first = message("work")
    done = (await send(first)).task
    assert state(done) == "COMPLETED" and done.artifacts[0].parts[0].text == "work"
    assert state((await send(first)).task) == "COMPLETED"
    assert state((await send(message("fail"))).task) == "FAILED"
    assert (await send(message("hello"))).message.parts[0].text == "hi"
    assert [event.HasField("message") for event in await drain(stream(message("hello")))] == [True]

    task = (await send(message("work", at_once=True))).task
    while state(task) != "COMPLETED":
        await asyncio.sleep(0.05)
        task = await agent.get_task(GetTaskRequest(id=task.id))

    events = await drain(stream(message("work")))
    assert events[0].HasField("task") and state(events[-1].status_update) == "COMPLETED"

    task = (await send(message("ask"))).task
    assert state(task) == "INPUT_REQUIRED"
    foreign = message("Ada", task_id=task.id, context_id="foreign")
    await refused(send(foreign), errors.InvalidParamsError)
    assert state((await send(message("Ada", task_id=task.id))).task) == "COMPLETED"

    # A task that waits for input cannot end before both subscriptions are open.
    events = await drain(stream(message("ask")))
    assert state(events[-1].status_update) == "INPUT_REQUIRED"
    task = events[0].task
    watchers = [agent.subscribe(SubscribeToTaskRequest(id=task.id)) for _ in range(2)]
    for watcher in watchers:
        assert (await anext(watcher)).task.id == task.id
    resumed = stream(message("Ada", task_id=task.id, context_id=task.context_id))
    for events in await asyncio.gather(*map(drain, [resumed, *watchers])):
        assert state(events[-1].status_update) == "COMPLETED"

    hanging = stream(message("hang"))
    cancel = CancelTaskRequest(id=(await anext(hanging)).task.id)
    assert state((await anext(hanging)).status_update) == "WORKING"
    assert state(await agent.cancel_task(cancel)) == "CANCELED"
    assert state((await drain(hanging))[-1].status_update) == "CANCELED"
    await refused(agent.cancel_task(cancel), errors.TaskNotCancelableError)

    await refused(agent.cancel_task(CancelTaskRequest(id=done.id)), errors.TaskNotCancelableError)
    for late in (
        send(message("more", task_id=done.id)),
        drain(stream(message("more", task_id=done.id))),
        drain(agent.subscribe(SubscribeToTaskRequest(id=done.id))),
    ):
        await refused(late, errors.UnsupportedOperationError)
    await refused(agent.get_task(GetTaskRequest(id="none")), errors.TaskNotFoundError)
    assert done.id in [task.id for task in (await agent.list_tasks(types.ListTasksRequest())).tasks]


async def main():
    async with httpx.AsyncClient(headers={"A2A-Version": "1.0"}, timeout=30) as http:
        await exercise(JsonRpcTransport(http, types.AgentCard(), sys.argv[1]))


asyncio.run(main())
