// Records the bodies of HTTP traffic: record.mjs LOG URL CLIENT...
// The client gets the URL of this proxy as its last argument.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, writeSync } from "node:fs";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";

const [path, url, command, ...args] = process.argv.slice(2);
const log = openSync(path, "w");
const record = (body) => body.length && writeSync(log, `${body.toString().trim()}\n`);

// Each body is logged before it is passed on, so that no effect precedes its cause.
async function relay(reply, response) {
  response.writeHead(reply.statusCode, reply.headers).flushHeaders();
  if (!reply.headers["content-type"]?.startsWith("text/event-stream")) {
    const body = await buffer(reply);
    record(body);
    return response.end(body);
  }
  let pending = "";
  for await (const chunk of reply.setEncoding("utf8")) {
    // Whole events only, or concurrent streams would cut into each other.
    const events = (pending + chunk).split(/(?<=\n\r?\n)/);
    pending = /\n\r?\n$/.test(events.at(-1)) ? "" : events.pop();
    for (const event of events) {
      writeSync(log, event);
      response.write(event);
    }
  }
  response.end();
}

const proxy = createServer(async (incoming, response) => {
  const body = await buffer(incoming);
  record(body);
  const { method, headers } = incoming;
  const outgoing = request(url, { method, headers, agent: false }).end(body);
  response.on("close", () => outgoing.destroy());
  await once(outgoing, "response")
    .then(([reply]) => relay(reply, response))
    .catch(() => response.destroy());
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${proxy.address().port}/rpc`;
const [status] = await once(spawn(command, [...args, address], { stdio: "inherit" }), "exit");
process.exit(status ?? 1);
