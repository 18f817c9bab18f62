// One of OMP's tool calls as the calls that Claude Code would have made.
import * as fs from "node:fs";
import { readCell } from "../calls/cells.ts";
import { type FileEdit, readEdits } from "../calls/edits.ts";
import { deviceOf, type Input, isMessage, type Place, spellings, strings, typedText, URL_SCHEME } from "../calls/inputs.ts";
import { namesakes } from "../calls/namesakes.ts";
import { claudeAgentNames, type Setup } from "./setup.ts";

export interface ClaudeCall {
  /** What a matcher may call the tool, the best first. */
  names: string[];
  input: Input;
  /** Puts a hook's `updatedInput` back into OMP's form, where that can be done. */
  toOmp?: (updated: Input) => Input;
  edit?: FileEdit;
  /** An edit whose file cannot be told. */
  unreadable?: boolean;
}

const OTHER_TOOLS: Record<string, string> = { ask: "AskUserQuestion", todo: "TodoWrite", web_search: "WebSearch" };

export function claudeCalls(
  tool: string,
  { i: description, ...input }: Input,
  place: Place,
  setup: Setup,
): ClaudeCall[] {
  if (deviceOf(tool, input) || tool === "yield") return [];
  const command = typedText(tool, input) ?? commandOfHub(tool, input);
  if (command) return [{ names: ["Bash"], input: { command, description } }];
  if (isMessage(tool, input)) return [{ names: ["SendMessage"], input }];
  const named = strings(input.path)[0];

  switch (tool) {
    case "bash": {
      const timeout = typeof input.timeout === "number" ? input.timeout * 1000 : undefined;
      const toOmp = (updated: Input) => ({ ...input, command: updated.command });
      return [
        {
          names: ["Bash"],
          input: { command: input.command, description, timeout, run_in_background: input.name ? true : input.async },
          toOmp,
        },
      ];
    }
    case "eval": {
      const { scripts } = readCell(strings(input.code).join("\n"), input.language, place);
      const commands = scripts.map(command => ({ names: ["Bash"], input: { command, description } }));
      return [{ names: [tool], input, toOmp: updated => updated }, ...commands];
    }
    case "write": {
      const toOmp = (updated: Input) => ({ path: updated.file_path, content: updated.content });
      return [{ names: ["Write"], input: { file_path: fileOf(named ?? "", place), content: input.content }, toOmp }];
    }
    case "read":
      return targetsIn(named ?? "", place).map(target => readCall(target, place));
    case "ast_grep":
    case "find":
      return [{ names: ["Grep"], input: { pattern: input.pat ?? input.query, path: fileOf(named ?? ".", place) } }];
    case "ast_edit": {
      const steps: Input[] = Array.isArray(input.ops) ? input.ops : [];
      const texts = (key: string) => strings(steps.map(step => step?.[key])).join("\n");
      return strings(input.paths).map(target => ({
        names: ["Edit"],
        input: { file_path: fileOf(target, place), old_string: texts("pat"), new_string: texts("out") },
      }));
    }
    case "grep":
      return targetsIn(named ?? ".", place).map(target => ({
        names: ["Grep"],
        input: { pattern: input.pattern, path: fileOf(target, place) },
        toOmp: updated => ({ ...input, pattern: updated.pattern, path: updated.path }),
      }));
    case "glob":
      return [{ names: ["Glob"], input: { pattern: named ?? "*" } }];
    case "task":
      return (Array.isArray(input.tasks) ? input.tasks : [input]).map(task => ({
        names: ["Agent", "Task"],
        input: {
          prompt: strings([input.context, task?.task]).join("\n\n"),
          subagent_type: claudeAgentNames(task?.agent ?? "task", setup)[0],
          description: task?.name ?? description ?? "",
        },
      }));
    case "edit":
      return callsOfEditTool(input, place);
    default: {
      const names = tool.startsWith("mcp__") ? serverToolNames(tool, setup) : [OTHER_TOOLS[tool] ?? tool];
      return [{ names, input, toOmp: updated => updated }];
    }
  }
}

function fileOf(name: string, place: Place): string {
  const files = spellings(name, place);
  return files.find(file => fs.existsSync(file)) ?? files.at(-1) ?? name;
}

/** OMP takes a name that is no file for a list, at `;`, then at `,`, and then at spaces. */
function targetsIn(text: string, place: Place, separators = [/\s*;\s*/, /\s*,\s*/, /\s+/]): string[] {
  const [separator, ...weaker] = separators;
  const exists = (name: string) => name !== "" && fs.existsSync(fileOf(name, place));
  if (!separator || fs.existsSync(spellings(text, place)[0] ?? "")) return [text];
  // A selector has commas of its own, as in `a.txt:1-2,8-9`.
  const parts = text.split(separator).filter(part => !/^[\d+-]*$/.test(part) || exists(part));
  const targets = parts.flatMap(part => targetsIn(part, place, weaker));
  const isList = separator.test(";") ? targets.length > 0 : targets.some(exists);
  return isList ? targets : [text];
}

/** On OMP 18, `hub` starts a service, or types into one. */
function commandOfHub(tool: string, input: Input): string | undefined {
  if (tool !== "hub") return undefined;
  const words = strings([input.application, input.args]).map(word => Bun.$.escape(word));
  return words.join(" ") || strings(input.text)[0];
}

function readCall(target: string, place: Place): ClaudeCall {
  const skill = /^skill:\/\/([^/:]+)(?:\/|\/SKILL\.md)?(?::[^/]*)?$/.exec(target)?.[1];
  if (skill) return { names: ["Skill"], input: { skill } };
  if (/^https?:\/\//i.test(target)) return { names: ["WebFetch"], input: { url: target, prompt: "" } };
  const [selector = "", from, to] = /:(\d+)(?:-(\d+))?$/.exec(target) ?? [];
  const lines = { offset: from && Number(from), limit: to && Number(to) - Number(from) + 1 };
  const toOmp = (updated: Input) => ({ path: `${updated.file_path}${selector}` });
  return { names: ["Read"], input: { file_path: fileOf(target, place), ...lines }, toOmp };
}

function callsOfEditTool(input: Input, place: Place): ClaudeCall[] {
  const calls = readEdits(input).flatMap(edit => editCalls(edit, place));
  if (calls.length === 0) {
    const unknown = { file_path: "", old_string: "", new_string: strings(input).join("\n") };
    return [{ names: ["Edit"], input: unknown, unreadable: true }];
  }
  if (!("old_string" in input)) return calls;
  // The `replace` mode is Claude's own.
  const toOmp = ({ file_path, ...texts }: Input) => ({ ...texts, path: file_path });
  return calls.map(call => ({ ...call, input: { ...call.input, replace_all: input.replace_all ?? false }, toOmp }));
}

/** To delete a file is to edit it, and to move it is also to write its new place. */
function editCalls(edit: FileEdit, place: Place): ClaudeCall[] {
  const file_path = fileOf(edit.path, place);
  const content = edit.added.join("\n");
  if (edit.operation === "create") return [{ names: ["Write"], input: { file_path, content } }];
  const change = {
    names: ["Edit"],
    input: { file_path, old_string: edit.removed.join("\n"), new_string: content },
    edit,
  };
  if (!edit.movedTo) return [change];
  return [change, { names: ["Write"], input: { file_path: fileOf(edit.movedTo, place), content } }];
}

/** OMP's `mcp__db_run_query` is Claude's `mcp__db__run_query`, but does not show where the server's name ends. */
function serverToolNames(tool: string, { servers }: Setup): string[] {
  const ours = Object.entries(servers)
    .sort(([, one], [, other]) => other.length - one.length)
    // OMP 18 drops the digits of a name, and 19 keeps them.
    .flatMap(([prefix, server]) =>
      [/[^a-z0-9]+/g, /[^a-z]+/g]
        .map(dropped => `mcp__${`${server.toLowerCase()}_`.replace(dropped, "_").replace(/^_/, "")}`)
        .filter(start => tool.startsWith(start))
        .map(start => prefix + tool.slice(start.length)),
    );
  const guesses = [...tool.matchAll(/(?<=mcp__.+)_/g)].map(
    ({ index }) => `${tool.slice(0, index)}_${tool.slice(index)}`,
  );
  return [...ours, ...guesses, tool];
}

/** Adds what only the disk tells: the file that OMP takes for a missing one, and text that is given by its line numbers. */
export function completed(call: ClaudeCall, place: Place): ClaudeCall[] {
  const { edit, input, names } = call;
  const file = strings(input.file_path)[0];
  if (!file || URL_SCHEME.test(file) || !(edit || names.includes("Read"))) return [call];
  const others = namesakes(file, edit ? "edit" : "read", place);
  // Of several such files, OMP's edit may pick one by its tag. Its read picks none.
  const files = others.length === 1 || (edit && others.length > 0) ? others : [file];
  return files.map(file_path => {
    const old = edit && !input.old_string ? { old_string: removedText(edit, file_path) } : {};
    return { ...call, input: { ...input, file_path, ...old } };
  });
}

function removedText({ operation, removedRanges }: FileEdit, file: string): string {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return "";
  const text = fs.readFileSync(file, "utf8");
  if (operation === "delete") return text;
  const lines = text.split(/\r?\n/);
  return removedRanges.flatMap(([first, last]) => lines.slice(first - 1, last)).join("\n");
}
