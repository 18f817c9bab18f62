// The hooks as data. aiwg writes them at the top of the extension.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";

export type HookEvent =
  | "SessionStart"
  | "UserPromptSubmit"
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "Stop"
  | "SubagentStop"
  | "PreCompact"
  | "SessionEnd";

export interface Hook {
  event: HookEvent;
  command: string;
  bundle: string;
  /** The plugin's folder, relative to the project, or to the home folder in user scope. */
  root: string;
  matcher: string;
  /** With these, the command runs without a shell. */
  args: string[] | null;
  /** In seconds. */
  timeout: number | null;
  /** Claude's `if`. */
  condition: string;
  background: boolean;
  /** The one agent that it guards, or empty. */
  agent: string;
  /** The folder of the skill whose use switches it on, as `root` is given. Or empty. */
  skill: string;
  /** A skill's hook that ends with its first success. */
  once: boolean;
}

export interface Setup {
  scope: "project" | "user";
  hooks: Hook[];
  /** Plugins whose `bin/` joins PATH. */
  roots: string[];
  /** Claude's name of an agent, and its deployed name. */
  agents: Record<string, string>;
  /** Claude's prefix of a server's tools, and that server's name in mcp.json. */
  servers: Record<string, string>;
  /** How the notice of a blocked prompt starts. `aiwg auto` looks for it. */
  promptBlocked: string;
  /** How long one handler waits, and how long all handlers of an event wait together. */
  handlerSeconds: number;
  longestSeconds: number;
}

export function pluginFolder(root: string, { scope }: Setup): string {
  if (scope === "user") return path.resolve(os.homedir(), root);
  // This file lies in `.omp/extensions`. If that is a link, the project is where OMP started.
  const besideUs = path.resolve(import.meta.dir, "../..", root);
  return fs.existsSync(besideUs) ? besideUs : path.resolve(root);
}

/** The names that a hook may know a deployed agent by, the best first. */
export function claudeAgentNames(deployed: string, { agents }: Setup): string[] {
  const own = Object.keys(agents).filter(name => agents[name] === deployed);
  return [...own, ...(deployed === "task" ? ["general-purpose"] : []), deployed];
}
