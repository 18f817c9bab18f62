// The AIWG bridge, deployed by aiwg. It installs no policy: other extensions import it to add one.
//
// Keep no state at module level. OMP gives each importer its own copy of this module, and runs
// every extension's factory again for each subagent, so whatever is registered lives on the
// caller's own `pi`. That holds in any load order, and even when OMP does not load this file itself.
import type * as Omp from "@oh-my-pi/pi-coding-agent";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { type AiwgEvent, CENSUS, listen, requirePi, supportedEvents } from "./handlers/register.ts";
import { keepTypedQuotes } from "./typed-quotes.ts";

/** Only `true` accepts. A string rejects and says why. */
export type Validator<T> = (value: T) => boolean | string | Promise<boolean | string>;

type Schema = Omp.ToolDefinition["parameters"];
type Execute<P extends Schema, D> = Omp.ToolDefinition<P, D>["execute"];

/** Register a native OMP tool whose input is checked before it runs, and its result after. */
export function registerAiwgTool<P extends Schema, D = unknown>(
  pi: ExtensionAPI,
  tool: Omp.ToolDefinition<P, D>,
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
  keepTypedQuotes(pi);

  const seen = new Map<AiwgEvent, number>();
  for (const event of supportedEvents) {
    listen(pi, event, () => void seen.set(event, (seen.get(event) ?? 0) + 1));
  }

  pi.registerCommand("aiwg-bridge-status", {
    description: "Show how many AIWG handlers are registered for each event",
    async handler(_args, ctx: ExtensionContext) {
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
