// The AIWG bridge, deployed by aiwg. It installs no policy: other extensions import it to add one.
//
// Keep no state at module level. OMP gives each importer its own copy of this module, and runs
// every extension's factory again for each subagent, so whatever is registered lives on the
// caller's own `pi`. That holds in any load order, and even when OMP does not load this file itself.
import type {
  AgentEndEvent,
  BeforeAgentStartEvent,
  BeforeAgentStartEventResult,
  ExtensionAPI,
  ExtensionContext,
  ExtensionHandler,
  SessionShutdownEvent,
  SessionStartEvent,
  ToolCallEvent,
  ToolCallEventResult,
  ToolDefinition,
  ToolResultEvent,
  ToolResultEventResult,
} from "@oh-my-pi/pi-coding-agent";

export interface AiwgHandlers {
  session_start: ExtensionHandler<SessionStartEvent>;
  before_agent_start: ExtensionHandler<BeforeAgentStartEvent, BeforeAgentStartEventResult>;
  tool_call: ExtensionHandler<ToolCallEvent, ToolCallEventResult>;
  tool_result: ExtensionHandler<ToolResultEvent, ToolResultEventResult>;
  agent_end: ExtensionHandler<AgentEndEvent>;
  session_shutdown: ExtensionHandler<SessionShutdownEvent>;
}
export type AiwgEvent = keyof AiwgHandlers;

/** Only `true` accepts. A string rejects and says why. */
export type Validator<T> = (value: T) => boolean | string | Promise<boolean | string>;

export const supportedEvents: readonly AiwgEvent[] = [
  "session_start",
  "before_agent_start",
  "tool_call",
  "tool_result",
  "agent_end",
  "session_shutdown",
];

/** Events that other AIWG providers have, each with what to do instead. */
export const unsupportedEvents: ReadonlyMap<string, string> = new Map([
  ["permission_request", 'use "tool_call" and return { block: true, reason }, or ask with ctx.ui.confirm'],
  ["pre_compact", 'use OMP\'s own pi.on("session_before_compact", ...)'],
  ["pre_compact_enforcement", 'use OMP\'s own pi.on("session_before_compact", ...)'],
  ["native_hook_installation", 'the bridge installs no hooks; use "tool_call" or "tool_result"'],
]);

/** The channel on which every attached handler answers a roll call with its event. */
const CENSUS = "aiwg:census";

/** Attach `handler` to the calling extension. Returns a function that detaches it. */
export function registerAiwgHandler<E extends AiwgEvent>(
  pi: ExtensionAPI,
  event: E,
  handler: AiwgHandlers[E],
): () => void {
  requirePi(pi, "registerAiwgHandler(pi, event, handler)");
  if (!supportedEvents.includes(event)) {
    const advice = unsupportedEvents.get(event) ?? `use one of ${supportedEvents.join(", ")}`;
    throw new Error(`registerAiwgHandler: "${event}" is not supported; ${advice}`);
  }
  if (typeof handler !== "function") {
    throw new TypeError(`registerAiwgHandler: pass a function (event, ctx) to handle "${event}"`);
  }

  let attached = true; // OMP has no way to take a handler back.
  listen(pi, event, async (payload, ctx) => {
    if (!attached) return undefined;
    try {
      return await (handler as Listener)(payload, ctx);
    } catch (error) {
      if (event !== "tool_call") throw error;
      const cause = error instanceof Error ? error.message : String(error);
      return { block: true, reason: `Blocked because an AIWG policy failed: ${cause}` };
    }
  });
  const leaveCensus = pi.events.on(CENSUS, found => (found as AiwgEvent[]).push(event));
  return () => {
    attached = false;
    leaveCensus();
  };
}

type Schema = ToolDefinition["parameters"];
type Execute<P extends Schema, D> = ToolDefinition<P, D>["execute"];

/** Register a native OMP tool whose input is checked before it runs, and its result after. */
export function registerAiwgTool<P extends Schema, D = unknown>(
  pi: ExtensionAPI,
  tool: ToolDefinition<P, D>,
  validateInput: Validator<Parameters<Execute<P, D>>[1]>,
  validateOutput: Validator<Awaited<ReturnType<Execute<P, D>>>>,
): void {
  requirePi(pi, "registerAiwgTool(pi, tool, validateInput, validateOutput)");
  if (!tool?.name || !tool.parameters || typeof tool.execute !== "function") {
    throw new TypeError("registerAiwgTool: give the tool a name, parameters and an execute function");
  }
  if (typeof validateInput !== "function" || typeof validateOutput !== "function") {
    throw new TypeError(`registerAiwgTool: pass an input and an output validator for ${tool.name}`);
  }

  const insist = (verdict: boolean | string, what: string) => {
    if (verdict === true) return;
    throw new Error(`Invalid ${what} for ${tool.name}${typeof verdict === "string" ? `: ${verdict}` : ""}`);
  };
  pi.registerTool<P, D>({
    ...tool,
    async execute(id, params, signal, onUpdate, ctx) {
      insist(await validateInput(params), "input");
      signal?.throwIfAborted();
      const result = await tool.execute(id, params, signal, onUpdate, ctx);
      signal?.throwIfAborted();
      insist(Array.isArray(result?.content) || "execute must return { content: [...] }", "output");
      // A reported failure need not have the shape of a success, and its text must get through.
      if (!result.isError) insist(await validateOutput(result), "output");
      return result;
    },
  });
}

export default function aiwgBridge(pi: ExtensionAPI): void {
  const seen = new Map<AiwgEvent, number>();
  for (const event of supportedEvents) {
    listen(pi, event, () => void seen.set(event, (seen.get(event) ?? 0) + 1));
  }

  pi.registerCommand("aiwg-bridge-status", {
    description: "Show how many AIWG handlers are registered for each event",
    async handler(_args, ctx) {
      const registered: AiwgEvent[] = [];
      pi.events.emit(CENSUS, registered);
      const lines = supportedEvents.map(event => {
        const count = registered.filter(other => other === event).length;
        return `  ${event}: ${count} registered, ${seen.get(event) ?? 0} seen`;
      });
      const report = [`AIWG bridge: ${registered.length} registered`, ...lines].join("\n");
      if (ctx.hasUI) ctx.ui.notify(report, "info");
      // In every other mode, stdout carries JSON.
      else (ctx.mode === "print" ? process.stdout : process.stderr).write(`${report}\n`);
    },
  });
}

type Listener = (payload: unknown, ctx: ExtensionContext) => unknown;

/** `pi.on` has an overload per event, and TypeScript cannot pick one for a union. */
function listen(pi: ExtensionAPI, event: AiwgEvent, listener: Listener): void {
  (pi as { on(event: AiwgEvent, listener: Listener): void }).on(event, listener);
}

function requirePi(pi: ExtensionAPI, usage: string): void {
  if (typeof pi?.on !== "function") {
    throw new TypeError(`Call ${usage} with the pi that OMP passes to your extension's default export`);
  }
}
