// A client of tasks_server.mjs: tasks_client.mjs SERVER...
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema, CreateTaskResultSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "typescript", version: "1" });
await client.connect(new StdioClientTransport({ command, args }));
const { tasks } = client.experimental;

// Each tool is named for the status that its task reaches.
async function start(name) {
  const request = { method: "tools/call", params: { name, arguments: {} } };
  const options = { task: { ttl: 60_000 }, onprogress() {} };
  return (await client.request(request, CreateTaskResultSchema, options)).task.taskId;
}
const result = (id) => tasks.getTaskResult(id, CallToolResultSchema);

const completed = await start("completed");
while ((await tasks.getTask(completed)).status !== "completed") await sleep(50);
assert.equal((await result(completed)).content[0].text, "completed");
assert((await result(await start("failed"))).isError);

const working = await start("working");
assert.equal((await tasks.cancelTask(working)).status, "cancelled");
await assert.rejects(result(working));
for (const id of [working, completed]) await assert.rejects(tasks.cancelTask(id), { code: -32602 });
await assert.rejects(tasks.getTask("none"), { code: -32602 });
assert.equal((await tasks.listTasks()).tasks.length, 3);
await client.close();
