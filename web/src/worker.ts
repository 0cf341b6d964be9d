// Runs the prover away from the page. It is sent the compiled module, and then requests in JSON.

import { answer, initSync } from "../generated/anml_web";

/** A module's memory never shrinks, so a worker that has needed more than this is replaced. */
const MAX_IDLE_BYTES: number = 256 * 2 ** 20;

const TOO_DEEP: string =
  "Error: this lies too deep for a browser's stack\n Help: the command `anml` has no such limit";
const ENDED: string =
  "Error: the prover has ended without an answer, most likely for lack of memory\n" +
  " Help: make the theory smaller, or use the command `anml`";

let memory: WebAssembly.Memory | undefined;

self.onmessage = ({ data }: MessageEvent<WebAssembly.Module | string>): void => {
  let reply: string;
  let isSpent: boolean = true;
  try {
    if (typeof data !== "string") {
      memory = initSync({ module: data }).memory;
      return;
    }
    reply = answer(data);
    isSpent = (memory?.buffer.byteLength ?? 0) > MAX_IDLE_BYTES;
  } catch (error) {
    const text: string = error instanceof WebAssembly.RuntimeError || !memory ? ENDED : TOO_DEEP;
    reply = JSON.stringify({ refusal: { text, status: "unknown" } });
  }
  self.postMessage({ reply, isSpent });
};
