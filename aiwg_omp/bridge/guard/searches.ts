// A search of a folder names no file before it runs, so its result is judged too.
import * as os from "node:os";
import * as path from "node:path";
import { type Input, strings } from "../calls/inputs.ts";
import { decide, originOf, type Policy } from "./decide.ts";
import { matchesPaths } from "./patterns.ts";

interface SearchResult {
  toolName: string;
  input: Input;
  details?: unknown;
}

/** What the model gets in place of a result that shows lines of a guarded file. */
export function answerSearch(policy: Policy, { toolName, input, details }: SearchResult, cwd: string, root?: string) {
  if (toolName !== "grep" && toolName !== "ast_grep") return;
  const place = { cwd, home: os.homedir() };
  const project = { ...place, cwd: root ?? cwd };
  const wasConfirmed = decide(policy, toolName, input, place, root).verdict === "confirm";
  const lists = wasConfirmed ? (["alwaysDeny"] as const) : (["alwaysDeny", "alwaysConfirm"] as const);

  const files = strings((details as { files?: unknown } | undefined)?.files);
  const guarded = new Map<string, string>();
  for (const list of lists) {
    // A bare `*` is about the tool itself, and not about files.
    const rules = policy[list].filter(rule => ["read", toolName].includes(rule.tool) && rule.pattern !== "*");
    for (const file of files.filter(each => !guarded.has(each))) {
      const rule = rules.find(each => matchesPaths(each.pattern, [path.resolve(cwd, file)], project));
      if (rule) guarded.set(file, originOf(rule, list));
    }
  }
  if (guarded.size === 0) return;

  const others = files.filter(file => !guarded.has(file));
  const lines = [
    "AIWG guard: this result is withheld, because it shows lines of guarded files.",
    ...[...guarded].map(([file, origin]) => `${file} matches ${origin}.`),
    ...(others.length > 0 ? ["Search again in the other files that matched:", ...others] : []),
  ];
  return { content: [{ type: "text" as const, text: lines.join("\n") }], details: {}, isError: true };
}
