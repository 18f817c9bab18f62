// Handlers for OMP's events. The bridge and the guard each hold a copy of this.
import type * as Omp from "@oh-my-pi/pi-coding-agent";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";

export interface AiwgHandlers {
  session_start: Omp.ExtensionHandler<Omp.SessionStartEvent>;
  before_agent_start: Omp.ExtensionHandler<Omp.BeforeAgentStartEvent, Omp.BeforeAgentStartEventResult>;
  tool_call: Omp.ExtensionHandler<Omp.ToolCallEvent, Omp.ToolCallEventResult>;
  tool_result: Omp.ExtensionHandler<Omp.ToolResultEvent, Omp.ToolResultEventResult>;
  agent_end: Omp.ExtensionHandler<Omp.AgentEndEvent>;
  session_shutdown: Omp.ExtensionHandler<Omp.SessionShutdownEvent>;
}
export type AiwgEvent = keyof AiwgHandlers;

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

/** @internal The channel on which every attached handler answers a roll call with its event. */
export const CENSUS = "aiwg:census";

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

type Listener = (payload: unknown, ctx: ExtensionContext) => unknown;

/** @internal `pi.on` has an overload per event, and TypeScript cannot pick one for a union. */
export function listen(pi: ExtensionAPI, event: AiwgEvent, listener: Listener): void {
  (pi as { on(event: AiwgEvent, listener: Listener): void }).on(event, listener);
}

/** @internal */
export function requirePi(pi: ExtensionAPI, usage: string): void {
  if (typeof pi?.on !== "function") {
    throw new TypeError(`Call ${usage} with the pi that OMP passes to your extension's default export`);
  }
}
