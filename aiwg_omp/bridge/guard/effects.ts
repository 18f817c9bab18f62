// What a tool call would run, read and change, going by its input.
import * as path from "node:path";
import { readCell } from "../calls/cells.ts";
import { readEdits } from "../calls/edits.ts";
import { expandHome, type Input, type Place, spellings, strings, typedText, URL_SCHEME } from "../calls/inputs.ts";
import { namesakes } from "../calls/namesakes.ts";
import { type Command, commandsInArgv, commandsInScript } from "./commands.ts";
import type { Scope } from "../calls/shell.ts";

export interface Effects {
  commands: Command[];
  /** Absolute paths, or URLs. */
  reads: string[];
  changes: string[];
  /** Files that OMP may use in place of a missing one. A function, since it walks the project. */
  substitutes?: () => string[];
  /** It changes files, but the guard cannot read which. */
  unreadable?: boolean;
}

export function effectsOf(tool: string, input: Input, place: Place): Effects {
  const files = (names: string[]) => names.flatMap(name => spellings(name, place));
  const named = strings([input.path, input.paths]);
  let found: string[] | undefined;
  const substitutesFor = (names: string[]) => () => (found ??= names.flatMap(name => namesakes(name, tool, place)));
  const scope: Scope = {
    cwd: path.resolve(place.cwd, expandHome(strings(input.cwd)[0] ?? ".", place.home)),
    variables: { HOME: place.home, ...(input.env as Record<string, string> | undefined) },
    functions: [],
    substitutions: [],
  };
  const script = (text: unknown) => commandsInScript(strings(text).join("\n"), scope);
  const argv = (program: unknown) => commandsInArgv(strings([program, input.args]), scope);

  const typed = typedText(tool, input);
  if (typed !== undefined) return running(script(typed));

  switch (tool) {
    case "bash":
      return running(script(input.command));
    case "hub": // OMP 18. `text` is typed into a process that `hub` started, which may well be a shell.
      return running([...argv(input.application), ...script(input.text)]);
    case "debug":
      return running(argv(input.program));
    case "eval": {
      const cell = readCell(strings(input.code).join("\n"), input.language, place);
      const commands = [...cell.scripts, ...cell.suspects].flatMap(script);
      return running(commands, files(cell.paths), cell.writes ? files(cell.paths) : []);
    }
    case "read":
      return { commands: [], reads: files(named.flatMap(listed)), changes: [], substitutes: substitutesFor(named) };
    case "grep":
    case "ast_grep":
    case "glob":
    case "find":
      return { commands: [], reads: files(named.flatMap(listed)), changes: [] };
    case "write":
    case "ast_edit":
      return { commands: [], reads: [], changes: files(named), unreadable: named.length === 0 };
    case "edit": {
      const edits = readEdits(input);
      const changes = files([...named, ...strings(edits.map(edit => [edit.path, edit.movedTo]))]);
      const existing = edits.filter(edit => edit.operation !== "create").map(edit => edit.path);
      return {
        commands: [],
        reads: [],
        changes,
        substitutes: substitutesFor(existing),
        unreadable: edits.length === 0,
      };
    }
    case "lsp": {
      const renames = /^rename/.test(strings(input.action)[0] ?? "");
      return { commands: [], reads: [], changes: renames ? files(strings([input.file, input.new_name])) : [] };
    }
    case "ask":
    case "github":
    case "gitlab":
    case "task":
    case "todo":
    case "yield": // A path or a command that these are given is only talked about.
      return running([]);
    default: {
      // A tool of an extension, of an MCP server or of a later OMP: go by the names of its arguments.
      const paths = files(argumentsNamed(PATH_ARGUMENT, input).flatMap(strings));
      const commands = argumentsNamed(COMMAND_ARGUMENT, input).flatMap(value => [...script(value), ...argv(value)]);
      const onlyReads = READING_TOOL.test(snakeCase(tool)) && !CHANGING_TOOL.test(snakeCase(tool));
      return running(commands, paths, onlyReads ? [] : paths);
    }
  }
}

function running(commands: Command[], reads: string[] = [], changes: string[] = []): Effects {
  return {
    commands,
    reads: [...reads, ...commands.flatMap(command => command.reads)],
    changes: [...changes, ...commands.flatMap(command => command.changes)],
  };
}

const PATH_ARGUMENT =
  /(^|_)((file)?paths?|files?|file_?names?|dirs?|directory|folder|source|src|destination|dest|target|ur[il])$/;
const COMMAND_ARGUMENT = /(^|_)(commands?|cmd|command_?line|script|argv|program|application|executable)$/;
const READING_TOOL = /(^|_)(read|get|list|search|find|grep|view|show|stat|tree|fetch)(_|$)/;
const CHANGING_TOOL = /(^|_)(write|edit|replace|update|set|create|delete|remove|move|rename|save)(_|$)/;

function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
}

/** At any depth. */
function argumentsNamed(name: RegExp, input: unknown): unknown[] {
  if (!input || typeof input !== "object") return [];
  return Object.entries(input).flatMap(([key, value]) =>
    name.test(snakeCase(key)) ? [value] : argumentsNamed(name, value),
  );
}

/** OMP takes several paths in one string. */
function listed(entry: string): string[] {
  return URL_SCHEME.test(entry) ? entry.split(/\s*;\s*/) : [entry, ...(entry.match(/[^\s;,"[\]]+/g) ?? [])];
}
