// A session's messages as the JSON lines that Claude Code gives to hooks.
import * as fs from "node:fs";
import * as os from "node:os";
import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { claudeCalls } from "./claude-calls.ts";
import { scratchFile } from "./threads.ts";
import type { Setup } from "./setup.ts";

type Entry = ReturnType<ExtensionContext["sessionManager"]["getBranch"]>[number];

/** By file, the last entry that it holds. */
const lastWritten = new Map<string, string | undefined>();

/** Brings the file up to date. OMP's own has another format, and may not exist. */
export function transcriptOf(ctx: ExtensionContext, setup: Setup): string {
  const file = scratchFile(`${ctx.sessionManager.getSessionId()}.${setup.scope}.jsonl`);
  const entries = ctx.sessionManager.getBranch();
  const last = lastWritten.get(file);
  const written = entries.findLastIndex(entry => entry.id === last) + 1;
  const lines = entries.slice(written).map(entry => transcriptLine(entry, ctx, setup));
  fs.writeFileSync(file, lines.join(""), { flag: written > 0 ? "a" : "w" });
  lastWritten.set(file, entries.at(-1)?.id);
  return file;
}

function transcriptLine(entry: Entry, ctx: ExtensionContext, setup: Setup): string {
  const message = claudeMessage(entry, ctx, setup);
  if (!message) return "";
  const { id: uuid, parentId: parentUuid, timestamp } = entry;
  const sessionId = ctx.sessionManager.getSessionId();
  return `${JSON.stringify({ type: message.role, message, uuid, parentUuid, timestamp, sessionId, cwd: ctx.cwd })}\n`;
}

function claudeMessage(
  entry: Entry,
  ctx: ExtensionContext,
  setup: Setup,
): { role: string; content: unknown } | undefined {
  if (entry.type !== "message") return undefined;
  const { message } = entry;
  if (message.role === "user") return { role: "user", content: textOf(message.content) };
  if (message.role === "toolResult") {
    const result = { type: "tool_result", tool_use_id: message.toolCallId, is_error: message.isError };
    return { role: "user", content: [{ ...result, content: textOf(message.content) }] };
  }
  if (message.role !== "assistant") return undefined;
  const content = message.content.flatMap((block): object[] => {
    if (block.type === "text") return [{ type: "text", text: block.text }];
    if (block.type !== "toolCall") return [];
    const use = { type: "tool_use", id: block.id, name: block.name, input: block.arguments };
    try {
      const calls = claudeCalls(use.name, use.input, { cwd: ctx.cwd, home: os.homedir() }, setup);
      return calls.map(({ names, input }) => ({ ...use, name: names[0], input }));
    } catch {
      return [use]; // One malformed call must not keep every later hook from starting.
    }
  });
  return { role: "assistant", content };
}

export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap(block => (block.type === "text" ? [block.text] : [])).join("\n");
}
