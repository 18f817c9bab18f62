// Asks for the decision at each of OMP's events, and carries it out.
import * as os from "node:os";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Input } from "../calls/inputs.ts";
import { registerAiwgHandler } from "../handlers/register.ts";
import { decide, type Policy } from "./decide.ts";
import { realPath } from "./globs.ts";
import { thisExtension } from "./own-files.ts";
import { answerSearch } from "./searches.ts";

export interface Call {
  toolName: string;
  input: Input;
  /** In milliseconds, if OMP would not wait for the user's answer. */
  timeToAnswer?: number;
}

type Refusal = { block: true; reason: string };
type Judge = (call: Call, ctx: ExtensionContext) => Promise<Refusal | undefined>;

/** The channel on which every loaded guard answers a roll call with its file. */
const GUARD_CENSUS = "aiwg:guards";
// After 30 seconds with no answer, OMP would start the agent.
const SPAWN_QUESTION_MS = 25_000;

export function enforce(pi: ExtensionAPI, policy: Policy): void {
  judgeEveryCall(pi, (call, ctx) => answerCall(pi, policy, call, ctx));
  registerAiwgHandler(pi, "tool_result", (event, ctx) => answerSearch(policy, event, ctx.cwd));
  pi.events.on(GUARD_CENSUS, found => (found as string[]).push(realPath(thisExtension())));
}

/** A call is judged as the model made it, and again if an extension then changed it. */
export function judgeEveryCall(pi: ExtensionAPI, judge: Judge): void {
  const passed = new Map<string, Input>();
  const argumentsOf = ({ i: _intent, ...input }: Input) => input;

  registerAiwgHandler(pi, "tool_call", async ({ toolName, toolCallId, input }, ctx) => {
    const refusal = await judge({ toolName, input: input as Input }, ctx);
    if (!refusal && pi.supportsFinalToolCall) passed.set(toolName + toolCallId, structuredClone(argumentsOf({ ...input })));
    return refusal;
  });
  if (!pi.supportsFinalToolCall) return; // OMP 18 has neither of the next two events.
  pi.on("tool_call_final", ({ toolName, toolCallId, input }, ctx) => {
    const isUnchanged = Bun.deepEquals(passed.get(toolName + toolCallId), argumentsOf(input));
    passed.delete(toolName + toolCallId);
    return isUnchanged ? undefined : judge({ toolName, input }, ctx);
  });
  pi.on("before_subagent_spawn", ({ agent, invocationKind }, ctx) => {
    if (invocationKind === "task") return; // That was a tool call.
    return judge({ toolName: "task", input: { agent }, timeToAnswer: SPAWN_QUESTION_MS }, ctx);
  });
}

export function isGuardLoaded(pi: ExtensionAPI, file: string): boolean {
  const loaded: string[] = [];
  pi.events.emit(GUARD_CENSUS, loaded);
  return loaded.includes(realPath(file));
}

export async function answerCall(pi: ExtensionAPI, policy: Policy, call: Call, ctx: ExtensionContext, root?: string) {
  const { toolName, input, timeToAnswer } = call;
  // Whichever is loaded first, aiwg-root.ts fills in `$AIWG_ROOT` before the call is judged.
  const pending: Promise<void>[] = [];
  pi.events.emit("aiwg:resolve-paths", { tool: toolName, input, cwd: ctx.cwd, pending });
  await Promise.all(pending);
  const decision = decide(policy, toolName, { ...input }, { cwd: ctx.cwd, home: os.homedir() }, root);
  if (decision.verdict === "allow") return;
  const block = (outcome: string): Refusal => ({
    block: true,
    reason: `AIWG guard: this ${toolName} call ${outcome}: ${decision.reason}.`,
  });
  if (decision.verdict === "deny") return block("is denied");
  if (!ctx.hasUI) return block("needs a confirmation, and nobody can be asked here");
  const question = `${describe({ ...input })}\n\nAsking because ${decision.reason}.`;
  const isAllowed = await ctx.ui.confirm(`AIWG guard: allow this ${toolName} call?`, question, { timeout: timeToAnswer });
  return isAllowed ? undefined : block("was declined");
}

/** Commands and code are shown whole, since what is cut off would be approved unseen. */
function describe({ i: _intent, content, ...input }: Input): string {
  const shown = { ...input, content: typeof content === "string" ? `(${content.length} characters)` : content };
  return Object.entries(shown)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");
}
