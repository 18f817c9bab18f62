// What our extensions ask about the session that a call is in.
import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";

/** An event with a list. The project's hooks extension, if it is loaded, adds its hooks to that. */
export const PROJECT_HOOKS = "aiwg:project-hooks";

/** The subagent's deployed name, or null in the main session. */
export function subagentOf(ctx: ExtensionContext): string | null {
  const start = ctx.sessionManager.getEntries().find(entry => entry.type === "session_init");
  if (start) return start.agent ?? "task";
  return ctx.agent?.kind === "sub" ? ctx.agent.name : null; // OMP 18 has no `ctx.agent`.
}

/** `/clear` keeps the old entries, though the model no longer has them. */
export function entriesSinceClear(ctx: ExtensionContext) {
  const entries = ctx.sessionManager.getBranch();
  return entries.slice(entries.findLastIndex(entry => entry.type === "reset_boundary") + 1);
}
