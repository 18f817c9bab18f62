// Whether a hook's `matcher` and `if` select an event.
import * as path from "node:path";
import { expandHome, matchesText, type Place, strings } from "../calls/inputs.ts";
import { scanShell } from "../calls/shell.ts";
import type { ClaudeCall } from "./claude-calls.ts";

/** The first of the names that the matcher selects. Throws if it is not a valid expression. */
export function matchedName(matcher: string, names: string[]): string | undefined {
  if (/^\s*\*?\s*$/.test(matcher)) return names[0];
  const isList = /^[\w\s,|-]+$/.test(matcher);
  const source = isList
    ? `^(?:${matcher
        .trim()
        .split(/\s*[,|]\s*/)
        .join("|")})$`
    : matcher;
  // OMP writes the name of a server's tool in lower case, and with `_` for `-`.
  const loose = source.replace(/\[[^\]]*\]|\\?-/g, part => (part.startsWith("[") ? part : "[-_]"));
  const isForServers = matcher.includes("mcp__");
  return names.find(name =>
    (isForServers && name.startsWith("mcp__") ? new RegExp(loose, "i") : new RegExp(source)).test(name),
  );
}

/** A condition is one of Claude's permission rules: `Bash(git *)`, `Edit(*.ts)`, or a tool's name. */
export function meetsCondition(condition: string, call: ClaudeCall, place: Place): boolean {
  const [, tool, pattern = "*"] = /^\s*([\w*-]+)(?:\((.*)\))?\s*$/s.exec(condition) ?? [];
  if (!tool) return true; // The hook itself can still decide.
  // In a rule, `Edit` is every tool that changes a file.
  const names = call.names.includes("Write") ? [...call.names, "Edit"] : call.names;
  if (!names.some(name => matchesText(tool, name) || name.startsWith(`${tool}__`))) return false;
  if (pattern === "*") return true;

  const { command, file_path: file, url, subagent_type: agent, skill } = call.input;
  if (typeof command === "string") return runsCommand(pattern, command, place);
  if (typeof file === "string") return coversFile(pattern, file, place);
  if (typeof url === "string") return matchesText(pattern, `domain:${URL.parse(url)?.hostname}`);
  return strings([agent, skill]).every(name => matchesText(pattern, name));
}

function runsCommand(pattern: string, script: string, { cwd }: Place): boolean {
  const lines = [script];
  scanShell(script, { cwd, variables: {}, functions: [], substitutions: [] }, ({ words }) => {
    const start = words.findIndex(word => !/^(\w+=.*|[!{]|if|then|elif|else|while|until|do)$/s.test(word));
    lines.push(words.slice(start).join(" "));
  });
  // `git push *` and `git push:*` also cover a bare `git push`.
  const spaced = pattern.replace(/:\*$/, " *");
  return lines.some(line => matchesText(spaced, line) || matchesText(spaced, `${line} `));
}

/** As in Claude's rules: `//` is the disk's root, `/` the project's, and a bare name counts at any depth. */
function coversFile(pattern: string, file: string, { cwd, home }: Place): boolean {
  if (!pattern.includes("/")) return new Bun.Glob(pattern).match(path.basename(file));
  if (/^(\/\/|~\/)/.test(pattern)) return new Bun.Glob(expandHome(pattern.replace(/^\//, ""), home)).match(file);
  return new Bun.Glob(pattern.replace(/^\.?\//, "")).match(path.relative(cwd, file));
}
