// One hook's process. Whatever it does, the promise resolves in time and OMP lives on.
import { spawn } from "node:child_process";

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  stdin: string;
  seconds: number;
  signal?: AbortSignal;
}

export interface Exit {
  /** Null if it did not end by itself. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** What went wrong around it, as the end of a sentence. */
  fault?: string;
}

const KEPT_BYTES = 1_000_000;
const FLOOD_BYTES = 50_000_000;
// A hook may leave a process behind that holds its output open.
const LAST_OUTPUT_MS = 100;

/** How to stop each hook that is running. */
const runningHooks = new Set<() => void>();
process.on("exit", () => runningHooks.forEach(cancel => cancel()));

export function runProcess({ argv: [program = "", ...args], cwd, env, stdin, seconds, signal }: Launch): Promise<Exit> {
  return new Promise(resolve => {
    // In a process group of its own, so that stopping it also stops what it started.
    const child = spawn(program, args, { cwd, env, detached: process.platform !== "win32", windowsHide: true });
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    const bytes = { stdout: 0, stderr: 0 };
    let done = false;

    const finish = (code: number | null, fault?: string) => {
      if (done) return;
      done = true;
      clearTimeout(timer);
      runningHooks.delete(cancel);
      signal?.removeEventListener("abort", cancel);
      if (Math.max(bytes.stdout, bytes.stderr) > KEPT_BYTES)
        fault ??= "printed more than 1 MB, and the rest was dropped";
      const text = (chunks: Buffer[]) => Buffer.concat(chunks).toString();
      resolve({ code, stdout: text(output.stdout), stderr: text(output.stderr), fault });
    };
    const stop = (fault: string) => {
      if (done) return;
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        child.kill("SIGKILL"); // Windows has no process groups.
      }
      finish(null, fault);
    };
    const cancel = () => stop("was cancelled");
    let timer = setTimeout(() => stop(`was stopped after ${seconds} s`), seconds * 1000);
    runningHooks.add(cancel);
    signal?.addEventListener("abort", cancel);

    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]?.on("data", (chunk: Buffer) => {
        if (!done && bytes[stream] <= KEPT_BYTES) output[stream].push(chunk);
        bytes[stream] += chunk.length;
        if (bytes[stream] <= FLOOD_BYTES) return;
        stop("was stopped, because its output did not end");
        child[stream].destroy();
      });
    }
    const ended = (code: number | null, killer: string | null) =>
      finish(code, killer ? `was ended by ${killer}` : undefined);
    child.on("error", error => finish(null, `could not start: ${error.message}`));
    child.on("close", ended);
    child.on("exit", (code, killer) => {
      clearTimeout(timer);
      timer = setTimeout(() => ended(code, killer), LAST_OUTPUT_MS);
    });
    child.stdin?.on("error", () => {}); // A hook need not read its input.
    child.stdin?.end(stdin);
  });
}
