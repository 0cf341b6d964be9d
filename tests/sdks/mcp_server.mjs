// An MCP server for both protocol versions: mcp_server.mjs [--http]
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import * as mcp from "@modelcontextprotocol/server";
import * as ext from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const { inputRequired } = mcp;
const store = new ext.InMemoryTaskStore();
const say = (text) => ({ content: [{ type: "text", text }] });
const report = ({ mcpReq }, progress) =>
  mcpReq.notify({
    method: "notifications/progress",
    params: { progressToken: mcpReq._meta.progressToken, progress },
  });
const questions = {
  person: inputRequired.elicit({
    message: "Who?",
    requestedSchema: z.object({ name: z.string() }),
  }),
  greeting: inputRequired.createMessage({
    messages: [{ role: "user", content: { type: "text", text: "Greet." } }],
    maxTokens: 9,
  }),
  place: inputRequired.listRoots(),
};
const greet = ({ person, greeting, place }) =>
  say(`${greeting.content.text} ${person.content.name} in ${place.roots[0].name}`);

function build({ era }) {
  const tasks = new ext.TasksExtension(store, { defaultPollIntervalMs: 50 });
  const server = new mcp.McpServer(
    { name: "typescript", version: "1" },
    { capabilities: { logging: {} }, extensions: era === "modern" ? [tasks] : [] },
  );
  const inputSchema = z.object({ text: z.string(), delay: z.number().default(0) });
  server.registerTool("echo", { inputSchema }, ({ text, delay }) => sleep(delay, say(text)));
  server.registerTool("count", {}, async (ctx) => {
    await ctx.mcpReq.log("info", "counting");
    for (const step of [1, 2, 3]) await report(ctx, step).then(() => sleep(20));
    return say("counted");
  });
  server.registerTool("hang", {}, async (ctx) => {
    await Promise.all([once(ctx.mcpReq.signal, "abort"), report(ctx, 1)]);
    return say("cancelled");
  });
  server.registerTool("greet", {}, ({ mcpReq: { inputResponses } }) =>
    inputResponses ? greet(inputResponses) : inputRequired({ inputRequests: questions }),
  );
  server.registerTool("change", {}, async () => {
    if (era === "legacy") await server.server.ping();
    server.sendToolListChanged();
    return say("changed");
  });
  server.registerPrompt("empty", {}, () => ({ messages: [] }));
  server.registerTool("job", {}, async (ctx) => {
    const task = await tasks.create(ctx);
    const job = store.handle(task.taskId);
    job.requireInput(questions).then(
      (answers) => job.complete(greet(answers)),
      () => {}, // The task was cancelled.
    );
    return task;
  });
  return server;
}

if (process.argv.includes("--http")) {
  // The SDK's own fallback keeps no session, so it could not ask the client anything.
  const legacy = new mcp.WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
  });
  await build({ era: "legacy" }).connect(legacy);
  const modern = mcp.createMcpHandler(build, { legacy: "reject" });
  const fetch = async (request) =>
    (await mcp.isLegacyRequest(request)) ? legacy.handleRequest(request) : modern.fetch(request);
  const http = createServer(toNodeHandler({ fetch }));
  http.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${http.address().port}/rpc`));
} else {
  serveStdio(build);
}
