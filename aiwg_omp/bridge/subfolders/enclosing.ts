// OMP loads a project's extensions only when it starts in the project's root. From the user's
// profile, this enforces the policy of the project above. It reads that as data, and runs none of it.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { registerAiwgHandler } from "../handlers/register.ts";
import { PROJECT_HOOKS, subagentOf } from "../calls/sessions.ts";
import type { Policy, Rule } from "../guard/decide.ts";
import { answerCall, isGuardLoaded, judgeEveryCall } from "../guard/enforce.ts";
import { realPath } from "../guard/globs.ts";
import { PROJECT_CONFIG, PROJECT_GUARD } from "../guard/own-files.ts";
import { answerSearch } from "../guard/searches.ts";

/** What the folders above the start of a session hold. */
interface Enclosing {
  /** The nearest folder with a deployment. */
  project?: string;
  /** The nearest folder with a guard, unless OMP has loaded that guard itself. */
  guarded?: { root: string; policy: Policy | Error };
}

export function guardSubfolders(pi: ExtensionAPI): void {
  let known: Enclosing | undefined;
  let refusal: string | undefined;
  const enclosing = (ctx: ExtensionContext) => (known ??= findEnclosing(pi, realPath(ctx.cwd)));

  registerAiwgHandler(pi, "session_start", (_event, ctx) => {
    if (!subagentOf(ctx)) tellOfEnclosing(enclosing(ctx), ctx);
  });
  judgeEveryCall(pi, async (call, ctx) => {
    const { guarded, project } = enclosing(ctx);
    refusal ??= project ? whyAgentIsUnguarded(pi, project, ctx) : "";
    if (refusal && call.toolName !== "yield") return { block: true, reason: refusal };
    if (!guarded) return;
    const { root, policy } = guarded;
    if (policy instanceof Error) return { block: true, reason: `AIWG guard: ${unreadableText(root, policy)}` };
    return answerCall(pi, policy, call, ctx, root);
  });
  registerAiwgHandler(pi, "tool_result", (event, ctx) => {
    const { guarded } = enclosing(ctx);
    if (!guarded || guarded.policy instanceof Error) return;
    return answerSearch(guarded.policy, event, ctx.cwd, guarded.root);
  });
}

/** An agent that has a tool only because a hook guards it must not work without that hook. */
function whyAgentIsUnguarded(pi: ExtensionAPI, project: string, ctx: ExtensionContext): string {
  const agent = subagentOf(ctx);
  if (!agent || !reliesOnHook(project, agent)) return "";
  const loaded: { agent: string }[] = [];
  pi.events.emit(PROJECT_HOOKS, loaded);
  if (loaded.some(hook => hook.agent === agent)) return "";
  return `AIWG: the hook that guards the ${agent} agent is not loaded, so its tools are blocked. Start OMP in ${project}.`;
}

function reliesOnHook(project: string, agent: string): boolean {
  try {
    const { managed } = JSON.parse(textOf(path.join(project, ".omp", "agents", ".aiwg-manifest.json")));
    return managed[`${agent}.md`].diagnostics.some((line: string) => line.startsWith("tool-guarded"));
  } catch {
    return false; // No receipt says so.
  }
}

function findEnclosing(pi: ExtensionAPI, start: string): Enclosing {
  const folders = projectFolders(start);
  const root = folders.find(hasGuard);
  const project = folders.find(folder => folder === root || fs.existsSync(path.join(folder, PROJECT_CONFIG)));
  if (!root || root === start || isGuardLoaded(pi, path.join(root, PROJECT_GUARD))) return { project };
  return { project, guarded: { root, policy: readPolicy(path.join(root, PROJECT_GUARD)) } };
}

/** `start` and the folders above it, up to the top of its repository and short of the home folder. */
function projectFolders(start: string): string[] {
  const home = realPath(os.homedir());
  const folders = [start];
  for (let folder = start; folder !== home && !isTopOfRepository(folder); ) {
    const parent = path.dirname(folder);
    if (parent === folder || parent === home) break;
    folders.push(parent);
    folder = parent;
  }
  return folders;
}

/** A submodule is a part of the project around it. A linked worktree is not. */
function isTopOfRepository(folder: string): boolean {
  const marker = path.join(folder, ".git");
  return fs.existsSync(marker) && !/^gitdir: (?!.*\/worktrees\/[^/]+$).*\/modules\//m.test(textOf(marker));
}

/** A guard that has a receipt and is gone counts too: its policy is then unreadable. */
function hasGuard(folder: string): boolean {
  const guard = path.join(folder, PROJECT_GUARD);
  const receipts = textOf(path.join(path.dirname(guard), ".aiwg-manifest.json"));
  return fs.existsSync(guard) || receipts.includes(JSON.stringify(path.basename(guard)));
}

/** Empty for all but a regular file that can be read. */
function textOf(file: string): string {
  try {
    return fs.statSync(file).isFile() ? fs.readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

/** JSON5 reads the object whatever a formatter did to its quotes and commas, and knows no code. */
function readPolicy(guard: string): Policy | Error {
  const declared = /^export const POLICY: Policy =\s*(\{.*?\});?\s*^export default function aiwgGuard\b/ms;
  const literal = declared.exec(textOf(guard))?.[1];
  if (!literal) return new Error("the file is missing, or does not declare POLICY as aiwg wrote it");
  try {
    const policy = Bun.JSON5.parse(literal) as Policy;
    const lists: unknown[] = [policy.alwaysDeny, policy.alwaysConfirm];
    if (lists.every(rules => Array.isArray(rules) && rules.every(isRule))) return policy;
    return new Error("POLICY does not hold two lists of patterns");
  } catch {
    return new Error("POLICY is not plain data");
  }
}

function isRule(rule: Partial<Rule> | null): boolean {
  return typeof rule?.tool === "string" && typeof rule.pattern === "string";
}

function unreadableText(root: string, fault: Error): string {
  return (
    `every tool call is blocked, because the policy in ${path.join(root, PROJECT_GUARD)} cannot be read: ` +
    `${fault.message}. In ${root}, run \`aiwg restore ${PROJECT_GUARD}\`. Then start OMP again.`
  );
}

function tellOfEnclosing({ project, guarded }: Enclosing, ctx: ExtensionContext): void {
  const lines = [];
  if (project && project !== realPath(ctx.cwd)) {
    lines.push(`the rules, prompts and extensions of ${project} are not loaded in this folder. Start OMP there to get them.`);
  }
  if (guarded?.policy instanceof Error) lines.push(unreadableText(guarded.root, guarded.policy));
  else if (guarded) lines.push(`the guard policy of ${guarded.root} is enforced here.`);

  if (lines.length === 0) return;
  const notice = lines.map(line => `AIWG: ${line}`).join("\n");
  if (ctx.hasUI) ctx.ui.notify(notice, "warning");
  else process.stderr.write(`${notice}\n`);
}
