// The decision.
import { deviceOf, type Input, matchesText, type Place, strings } from "../calls/inputs.ts";
import { catastrophe } from "./catastrophes.ts";
import { type Effects, effectsOf } from "./effects.ts";
import { changesOwnFiles } from "./own-files.ts";
import { type Dialect, matchesAgent, matchesCommands, matchesDomain, matchesPaths } from "./patterns.ts";

export interface Rule {
  tool: string;
  pattern: string;
  /** The permission rule of Claude Code that it stands for, as that was written. */
  claude?: string;
}

export interface Policy {
  alwaysDeny: Rule[];
  alwaysConfirm: Rule[];
}

export type Decision = { verdict: "allow" } | { verdict: "deny" | "confirm"; reason: string };

/**
 * Runs nothing and changes nothing; it looks at the disk only to resolve paths.
 * `root` is the policy's project, if OMP runs in a folder below that.
 */
export function decide(policy: Policy, tool: string, input: Input, place: Place, root?: string): Decision {
  const device = deviceOf(tool, input);
  if (device) {
    // OMP reports the device's own call next. Leave the question to that one, to ask only once.
    const inner = decide(policy, device, deviceInput(input.content), place, root);
    return inner.verdict === "deny" ? inner : { verdict: "allow" };
  }

  const effects = effectsOf(tool, input, place);
  const project = { ...place, cwd: root ?? place.cwd };
  for (const command of effects.commands) {
    const harm = catastrophe(command, project);
    if (harm) return { verdict: "deny", reason: `it ${harm}` };
  }
  if (changesOwnFiles(effects, input, root)) {
    return { verdict: "deny", reason: "it changes the guard or its policy, which only the user may do" };
  }
  for (const list of ["alwaysDeny", "alwaysConfirm"] as const) {
    const verdict = list === "alwaysDeny" ? "deny" : "confirm";
    const rule = policy[list].find(candidate => applies(candidate, tool, input, effects, project));
    if (rule) return { verdict, reason: `it matches ${originOf(rule, list)}` };
    if (effects.unreadable && policy[list].some(protectsPaths)) {
      return { verdict, reason: `the guard cannot read which file it changes, and policy.${list} protects some` };
    }
  }
  return { verdict: "allow" };
}

export function originOf({ tool, pattern, claude }: Rule, list: keyof Policy): string {
  return claude ? `${claude} in .claude/settings.json` : `"${pattern}" in policy.${list}.${tool}`;
}

function dialectOf({ claude, pattern }: Rule): Dialect {
  return claude === undefined ? "aiwg" : pattern.includes("*") ? "claude" : "claude-exact";
}

function protectsPaths({ tool, pattern }: Rule): boolean {
  return (tool === "write" || tool === "edit") && pattern !== "*";
}

/** Patterns under bash, read, write and edit follow the deed, whichever tool does it. */
function applies(rule: Rule, tool: string, input: Input, effects: Effects, place: Place): boolean {
  const own = matchesText(rule.tool, tool);
  const among = (files: string[]) => matchesPaths(rule.pattern, files, place);
  const substitutes = (user: string) => (tool === user && effects.substitutes?.()) || [];
  if (own && rule.pattern === "*") return true;
  if (rule.tool === "bash") return matchesCommands(rule.pattern, effects.commands, place, dialectOf(rule));
  if (rule.pattern === "*") return false;
  if (rule.tool === "task" && rule.pattern.startsWith("agent:")) return own && matchesAgent(rule.pattern, input);
  switch (rule.tool) {
    case "read":
      if (rule.pattern.startsWith("domain:")) return matchesDomain(rule.pattern, [...effects.reads, ...strings(input.path)]);
      return tool !== "glob" && (among(effects.reads) || among(substitutes("read")));
    case "write":
    case "edit":
      return among(effects.changes) || among(substitutes("edit"));
    case "grep":
    case "glob":
    case "find":
    case "ast_grep":
    case "ast_edit":
      return own && among([...effects.reads, ...effects.changes]);
    default:
      // `i` is the model's note on its intent, not an argument.
      return own && strings({ ...input, i: null }).some(text => matchesText(`*${rule.pattern}*`, text));
  }
}

function deviceInput(content: unknown): Input {
  try {
    return { ...JSON.parse(String(content)) };
  } catch {
    return {};
  }
}
