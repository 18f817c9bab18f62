// A search of a folder, or a diff, names no file before it runs, so its result is judged too.
import * as os from "node:os";
import * as path from "node:path";
import { type Input, repositoryTop, spellings, strings } from "../calls/inputs.ts";
import { decide, originOf, type Policy } from "./decide.ts";
import { matchesPaths } from "./patterns.ts";

interface SearchResult {
  toolName: string;
  input: Input;
  content: unknown;
  details?: unknown;
}

/** What the model gets in place of a result that shows lines of a guarded file. */
export function answerSearch(policy: Policy, result: SearchResult, cwd: string, root?: string) {
  const { toolName, input } = result;
  const files = filesShown(result, cwd);
  if (files.length === 0) return;
  const place = { cwd, home: os.homedir() };
  const project = { ...place, cwd: root ?? cwd };
  const wasConfirmed = decide(policy, toolName, input, place, root).verdict === "confirm";
  const lists = wasConfirmed ? (["alwaysDeny"] as const) : (["alwaysDeny", "alwaysConfirm"] as const);

  const guarded = new Map<string, string>();
  for (const list of lists) {
    // A bare `*` is about the tool itself, and not about files.
    const rules = policy[list].filter(rule => ["read", toolName].includes(rule.tool) && rule.pattern !== "*");
    for (const file of files.filter(each => !guarded.has(each))) {
      const rule = rules.find(each => matchesPaths(each.pattern, [path.resolve(cwd, file), ...spellings(file, place)], project));
      if (rule) guarded.set(file, originOf(rule, list));
    }
  }
  if (guarded.size === 0) return;

  const others = files.filter(file => !guarded.has(file));
  const lines = [
    "AIWG guard: this result is withheld, because it shows lines of guarded files.",
    ...[...guarded].map(([file, origin]) => `${file} matches ${origin}.`),
    ...(others.length > 0 ? ["Ask again for only the other files:", ...others] : []),
  ];
  return { content: [{ type: "text" as const, text: lines.join("\n") }], details: {}, isError: true };
}

// Before a patch, OMP lists its files. That list is there even if the patch is cut off, or moved to a file.
const FILE_OF_PATCH = /- `(.+)` \(\+\d+ -\d+\)$|diff --git "?a\/(.+?)"? "?b\/(.+?)"?$/gm;

function filesShown({ toolName, input, content, details }: SearchResult, cwd: string): string[] {
  const searched = /^(ast_)?grep$/.test(toolName) ? strings((details as Input | undefined)?.files) : [];
  const isPatch = (target: string) => /(^|[\s;,])git:\/\/(?!show\/)(?!.*[?&]stat=(1|true))/i.test(target);
  if (toolName !== "read" || !strings(input.path).some(isPatch)) return searched;
  const matches = [...strings(content).join("\n").matchAll(FILE_OF_PATCH)];
  const top = repositoryTop(cwd) ?? cwd;
  return [...new Set(strings(matches.map(match => match.slice(1))))].map(file => path.relative(cwd, path.join(top, file)));
}
