// Loaded into the OMP of an unattended run. It does three things that RPC has no command for.
import * as fs from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";

const STATUS_KEY = "aiwg-provider";
const COST_KEY = "aiwg-cost";
const COST_INTERVAL_MS = 500;
const STARTED_AT = Date.now();

// A subagent runs the factory again in this module. Only the main agent's `ui` reaches aiwg.
const providers = new Set<string>();
const sessions = new Set<ExtensionContext["sessionManager"]>();
const reportedEntries = new Set<string>();
let ui: ExtensionContext["ui"] | undefined;

export default function aiwgRun(pi: ExtensionAPI): void {
  pi.on("before_agent_start", (_event, ctx) => {
    if (!ui) {
      ui = ctx.ui;
      watchProviders();
      setInterval(reportSideCosts, COST_INTERVAL_MS).unref();
    }
    sessions.add(ctx.sessionManager);
    const address = ctx.model?.baseUrl ?? "";
    if (URL.canParse(address)) providers.add(new URL(address).origin);
    const content = takeBrief();
    if (content) return { message: { customType: "aiwg-brief", content, display: true } };
  });
  pi.on("tool_result", reportSideCosts);
  pi.on("agent_end", reportSideCosts);
  pi.on("session_shutdown", (_event, ctx) => {
    reportSideCosts();
    sessions.delete(ctx.sessionManager);
  });
}

/** A request outside the conversation, such as a cell's `completion()`, sends no frame. */
function reportSideCosts(): void {
  for (const session of sessions) {
    for (const entry of session.getEntries()) {
      if (entry.type !== "model_usage" || reportedEntries.has(entry.id)) continue;
      reportedEntries.add(entry.id);
      // A resumed session holds the entries of earlier turns, which are counted already.
      const isNew = Date.parse(entry.timestamp) >= STARTED_AT;
      if (isNew) ui?.setStatus(COST_KEY, String(entry.usage.cost.total));
    }
  }
}

/** OMP expands `/name` only if it is the whole prompt, so the run's own words come by a file. */
function takeBrief(): string | undefined {
  const file = process.env.AIWG_OMP_BRIEF;
  if (!file || !fs.existsSync(file)) return undefined;
  const content = fs.readFileSync(file, "utf8");
  fs.unlinkSync(file);
  return content;
}

/** OMP repeats a refused request for minutes without a word. This only looks, and tells aiwg. */
function watchProviders(): void {
  const original = globalThis.fetch;
  const watched = async (...[input, init]: Parameters<typeof fetch>): Promise<Response> => {
    const address = input instanceof Request ? input.url : String(input);
    const method = init?.method ?? (input instanceof Request ? input.method : "GET");
    const isToProvider = URL.canParse(address) && providers.has(new URL(address).origin);
    if (method.toUpperCase() !== "POST" || !isToProvider) return original(input, init);
    try {
      const response = await original(input, init);
      const isRefused = [408, 429].includes(response.status) || response.status >= 500;
      ui?.setStatus(STATUS_KEY, isRefused ? `HTTP ${response.status}` : undefined);
      return response;
    } catch (error) {
      if (!init?.signal?.aborted) ui?.setStatus(STATUS_KEY, "no connection");
      throw error;
    }
  };
  globalThis.fetch = Object.assign(watched, original);
}
