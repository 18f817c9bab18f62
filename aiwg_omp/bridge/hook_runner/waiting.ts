// OMP waits 30 seconds for each handler, and a hook may take longer. So several handlers wait for it, one after another.
import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Hook, HookEvent, Setup } from "./setup.ts";

type Handler<E, R> = (event: E, ctx: ExtensionContext) => R | Promise<R>;

/** The events whose hooks decide whether something happens, with Claude's default timeouts. */
const DECIDING: Partial<Record<HookEvent, number>> = {
  PreToolUse: 600,
  UserPromptSubmit: 30,
  Stop: 600,
  SubagentStop: 600,
  PreCompact: 600,
};
const BACKGROUND_SECONDS = 600;
const EXIT_SECONDS = 1.5;
const STILL_RUNNING = Symbol();

/** After how long a hook is stopped. */
export function secondsFor({ event, timeout, background }: Hook, setup: Setup): number {
  const usual = background ? BACKGROUND_SECONDS : DECIDING[event];
  if (usual) return timeout ?? usual;
  return Math.min(timeout ?? Infinity, event === "SessionEnd" ? EXIT_SECONDS : setup.handlerSeconds);
}

/**
 * Handlers for one of OMP's events. The first calls `start`. The one that sees it end calls `finish`,
 * which may ask the user. If the last one waits in vain, OMP gives up, and blocks a tool call.
 */
export function waitingHandlers<E extends object, T, R>(
  setup: Setup,
  hookEvent: HookEvent,
  start: Handler<E, T>,
  finish: (outcome: T, event: E, ctx: ExtensionContext) => R | Promise<R>,
): Handler<E, R | undefined>[] {
  const awaited = setup.hooks.filter(hook => hook.event === hookEvent && !hook.background);
  const seconds = Math.min(setup.longestSeconds, Math.max(0, ...awaited.map(hook => secondsFor(hook, setup))));
  const count = Math.floor(seconds / setup.handlerSeconds) + 1;
  const underWay = new Map<string, Promise<T>>();

  return Array.from({ length: count }, (_, number) => async (event, ctx) => {
    // Only tool calls overlap.
    const key = "toolCallId" in event && "toolName" in event ? `${event.toolName} ${event.toolCallId}` : "";
    const work = number === 0 ? Promise.resolve(start(event, ctx)) : underWay.get(key);
    underWay.delete(key);
    if (!work) return undefined;
    const outcome = number < count - 1 ? await within(setup.handlerSeconds, work) : await work;
    if (outcome !== STILL_RUNNING) return finish(outcome, event, ctx);
    underWay.set(key, work);
    return undefined;
  });
}

function within<T>(seconds: number, work: Promise<T>): Promise<T | typeof STILL_RUNNING> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(STILL_RUNNING), seconds * 1000);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
