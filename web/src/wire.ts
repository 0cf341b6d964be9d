// The standard theories that JSON-RPC traffic is judged by.

import a2a from "theories/a2a.anml";
import mcp from "theories/mcp.anml";

import type { TheoryFile } from "./protocol";

export const MCP: TheoryFile = { name: "mcp.anml", text: mcp };
export const A2A: TheoryFile = { name: "a2a.anml", text: a2a };
