// An MCP client: mcp_client.mjs VERSION [--large] (URL | SERVER...)
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [version, ...target] = process.argv.slice(2);
const large = target[0] === "--large";
const [command, ...args] = target.slice(large ? 1 : 0);
const http = command.startsWith("http://");
const legacy = version === "2025-11-25";

const tasks = new TasksClientExtension();
const client = new Client(
  { name: "typescript", version: "1" },
  {
    capabilities: { elicitation: { form: {} }, sampling: {}, roots: {} },
    extensions: legacy ? [] : [tasks],
    versionNegotiation: { mode: legacy ? "legacy" : "auto" },
  },
);
const person = { action: "accept", content: { name: "Ada" } };
const greeting = { role: "assistant", content: { type: "text", text: "Hello" }, model: "none" };
const place = { roots: [{ uri: "file:///demo", name: "demo" }] };
client.setRequestHandler("elicitation/create", () => person);
client.setRequestHandler("sampling/createMessage", () => greeting);
client.setRequestHandler("roots/list", () => place);
const notice = (method) => new Promise((done) => client.setNotificationHandler(method, done));
const logged = notice("notifications/message");
const changed = notice("notifications/tools/list_changed");
const _meta = legacy ? undefined : { "io.modelcontextprotocol/logLevel": "info" };
const call = async (name, input = {}, options) =>
  (await client.callTool({ name, arguments: input, _meta }, options)).content[0].text;

await client.connect(
  http
    ? new StreamableHTTPClientTransport(new URL(command))
    : new StdioClientTransport({ command, args }),
);
assert.equal(client.getNegotiatedProtocolVersion(), version);
const tools = (await client.listTools()).tools.map((tool) => tool.name);
assert(tools.includes("echo"));

const steps = [];
assert.equal(await call("count", {}, { onprogress: (p) => steps.push(p.progress) }), "counted");
assert.deepEqual(steps, [1, 2, 3]);
await logged;
assert.equal(await call("greet"), "Hello Ada in demo");
const echoes = [90, 50, 10].map((delay) => call("echo", { text: String(delay), delay }));
assert.deepEqual(await Promise.all(echoes), ["90", "50", "10"]);

assert((await client.callTool({ name: "echo", arguments: { text: [] } })).isError);
await assert.rejects(client.getPrompt({ name: "none" }), /none/);

// Over HTTP, 2026-07-28 cancels by hanging up, which no body shows.
if (legacy || !http) {
  if (legacy) await client.ping();
  const subscription = legacy ? null : await client.listen({ toolsListChanged: true });
  assert.equal(await call("change"), "changed");
  await changed;
  await subscription?.close();

  const stop = new AbortController();
  const options = { signal: stop.signal, onprogress: () => stop.abort("enough") };
  await assert.rejects(call("hang", {}, options), /enough/);
}

if (!legacy && tools.includes("job")) {
  const start = async () => (await tasks.callTool({ name: "job" })).task.taskId;
  const [kept, dropped] = [await start(), await start()];
  assert.equal((await tasks.get(kept)).status, "input_required");
  await tasks.update(kept, { person, greeting, place });
  assert.equal((await tasks.waitFor(kept)).result.content[0].text, "Hello Ada in demo");
  await tasks.cancel(dropped);
  assert.equal((await tasks.waitFor(dropped)).status, "cancelled");
}

const text = large ? "é世界🙂\u2028\n".repeat(65_536) : "bye";
assert.equal(await call("echo", { text }), text);
await client.close();
