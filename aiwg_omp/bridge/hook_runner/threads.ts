// What all threads share. From nine subagents on, OMP runs some in workers, each with its own copy of this module.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as threads from "node:worker_threads";

const SCRATCH_KEY = "aiwg:hooks-folder";
if (!threads.getEnvironmentData(SCRATCH_KEY)) {
  const folder = path.join(os.tmpdir(), `aiwg-hooks-${crypto.randomUUID()}`);
  threads.setEnvironmentData(SCRATCH_KEY, folder);
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
}

/** A path in a folder that only the user can read, and that goes when OMP exits. */
export function scratchFile(name: string): string {
  const folder = String(threads.getEnvironmentData(SCRATCH_KEY));
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return path.join(folder, name);
}

export function leaveForWorkers(name: string, value: unknown): void {
  // A worker must never read half of it.
  fs.writeFileSync(scratchFile(`${name}.new`), JSON.stringify(value));
  fs.renameSync(scratchFile(`${name}.new`), scratchFile(name));
}

export function leftByMainThread<T>(name: string): T | undefined {
  if (threads.isMainThread || !fs.existsSync(scratchFile(name))) return undefined;
  return JSON.parse(fs.readFileSync(scratchFile(name), "utf8"));
}

/** Carries messages between threads, and does not keep OMP from exiting. */
export function channelNamed(name: string): threads.BroadcastChannel {
  const channel = new threads.BroadcastChannel(name);
  channel.unref();
  return channel;
}
