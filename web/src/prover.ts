// The page's side of a worker. A search is stopped by ending its worker, which needs no help from the search.

import type { Jobs, Progress, Reply, Texts } from "./protocol";

/** Progress comes as JSON. */
type FromWorker = string | { reply: string; isSpent: boolean };

const STOPPED: Reply<never> = { refusal: { text: "Stopped.", status: "unknown" } };

let compiled: Promise<WebAssembly.Module> | undefined;

async function compile(): Promise<WebAssembly.Module> {
  const response: Response = await fetch("anml_web_bg.wasm");
  return WebAssembly.compile(await response.arrayBuffer());
}

/** It does one job at a time, and a new job ends the one under way. */
export class Prover {
  static readonly #busy = new Set<Prover>();
  /** It is called whenever a job starts or ends. */
  static onActivity: (isBusy: boolean) => void = () => undefined;

  #worker: Worker | undefined;
  #settle: ((reply: Reply<never> | undefined) => void) | undefined;

  static stopAll(): void {
    for (const prover of [...Prover.#busy]) prover.#abandon(STOPPED);
  }

  /** Resolves to `undefined` if the job is cancelled, or gives way to another. */
  run<Kind extends keyof Jobs>(
    texts: Texts,
    job: { kind: Kind } & Jobs[Kind]["asks"],
    onProgress?: (progress: Progress) => void,
  ): Promise<Reply<Jobs[Kind]["gives"]> | undefined> {
    this.cancel();
    // JSON has no way to pass half of a surrogate pair to the prover.
    const request: string = JSON.stringify({ ...texts, job }, (_, value: unknown) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    return new Promise((settle) => {
      this.#settle = settle;
      Prover.#busy.add(this);
      Prover.onActivity(true);
      (compiled ??= compile()).then(
        (module: WebAssembly.Module) => {
          if (this.#settle === settle) this.#send(module, request, onProgress);
        },
        (error: unknown) => {
          compiled = undefined;
          this.#fail(String(error));
        },
      );
    });
  }

  cancel(): void {
    this.#abandon(undefined);
  }

  #send(module: WebAssembly.Module, request: string, onProgress?: (it: Progress) => void): void {
    if (!this.#worker) {
      this.#worker = new Worker("worker.js", { type: "module" });
      this.#worker.postMessage(module);
    }
    const worker: Worker = this.#worker;
    worker.onerror = () => {
      this.#fail("its worker did not start");
    };
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if (this.#worker !== worker) return;
      if (typeof data === "string") {
        onProgress?.(JSON.parse(data) as Progress);
      } else if (data.isSpent) {
        this.#abandon(JSON.parse(data.reply) as Reply<never>);
      } else {
        this.#finish(JSON.parse(data.reply) as Reply<never>);
      }
    };
    worker.postMessage(request);
  }

  #fail(reason: string): void {
    const text: string = `Error: the prover cannot be loaded: ${reason}\n Help: press Run again, or load the page again`;
    this.#abandon({ refusal: { text, status: "unknown" } });
  }

  #abandon(reply: Reply<never> | undefined): void {
    if (!this.#settle) return;
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#finish(reply);
  }

  #finish(reply: Reply<never> | undefined): void {
    this.#settle?.(reply);
    this.#settle = undefined;
    Prover.#busy.delete(this);
    Prover.onActivity(Prover.#busy.size > 0);
  }
}
