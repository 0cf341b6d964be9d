// A link holds its work after the `#`, which a browser sends to no server: as JSON, deflated, in base64url.

import { type Work, workFrom } from "./work";

/** It says which form the rest has. Links that have been shared must keep opening. */
const LINK_PREFIX: string = "#1/";

/** A few bytes of a link can stand for very many. */
export const MAX_TEXT_BYTES: number = 20 * 2 ** 20;

export async function fragmentOf(work: Partial<Work>): Promise<string> {
  const packed = new Blob([JSON.stringify(work)])
    .stream()
    .pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64: string = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return LINK_PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Rejects a link that has been cut or changed, which deflate's checksum shows. */
export async function workOf(fragment: string): Promise<Work> {
  if (!fragment.startsWith(LINK_PREFIX)) throw new Error("its form is not known");
  const base64: string = fragment
    .slice(LINK_PREFIX.length)
    .replaceAll("-", "+")
    .replaceAll("_", "/");
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  let length: number = 0;
  const limited = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      length += chunk.length;
      if (length > MAX_TEXT_BYTES) throw new Error("it holds too much");
      controller.enqueue(chunk);
    },
  });
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return workFrom(await new Response(unpacked.pipeThrough(limited)).json());
}
