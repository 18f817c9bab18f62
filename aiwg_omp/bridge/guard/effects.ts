// What a tool call would run, read and change, going by the input of OMP's own tools.
import * as fs from "node:fs";
import * as path from "node:path";
import { type Command, commandsInArgv, commandsInScript } from "./commands.ts";
import { expandHome, type Place, URL_SCHEME } from "./patterns.ts";
import type { Scope } from "./shell.ts";

export type Input = Record<string, unknown>;

export interface Effects {
  commands: Command[];
  /** Absolute paths, or URLs. */
  reads: string[];
  changes: string[];
  /** Files that OMP may use in place of a missing one. A function, since it walks the project. */
  substitutes?: () => string[];
  /** Code that starts programs or deletes trees in ways that cannot be read off it. */
  opaque?: boolean;
}

export function strings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(strings) : [];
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
  };
  const script = (text: unknown) => commandsInScript(strings(text).join("\n"), scope);
  const argv = (program: unknown) => commandsInArgv(strings([program, input.args]), scope);

  switch (tool) {
    case "bash":
      return running(script(input.command));
    case "hub": // `text` is typed into a process that `hub` started, which may well be a shell.
      return running([...argv(input.application), ...script(input.text)]);
    case "debug":
      return running(argv(input.program));
    case "eval":
      return effectsOfCell(strings(input.code).join("\n"), input.language, scope, place);
    case "read":
      return { commands: [], reads: files(named.flatMap(listed)), changes: [], substitutes: substitutesFor(named) };
    case "grep":
    case "ast_grep":
    case "glob":
      return { commands: [], reads: files(named.flatMap(listed)), changes: [] };
    case "write":
    case "ast_edit":
      return { commands: [], reads: [], changes: files(named) };
    case "edit": {
      const { existing, created } = editTargets(input);
      const changes = files([...existing, ...created]);
      return { commands: [], reads: [], changes, substitutes: substitutesFor(existing) };
    }
    case "lsp": {
      const renames = /^rename/.test(strings(input.action)[0] ?? "");
      return { commands: [], reads: [], changes: renames ? files(strings([input.file, input.new_name])) : [] };
    }
    default:
      return running([]);
  }
}

function running(commands: Command[]): Effects {
  return {
    commands,
    reads: commands.flatMap(command => command.reads),
    changes: commands.flatMap(command => command.changes),
  };
}

/** OMP takes several paths in one string. */
function listed(entry: string): string[] {
  return URL_SCHEME.test(entry) ? entry.split(/\s*;\s*/) : [entry, ...(entry.match(/[^\s;,"[\]]+/g) ?? [])];
}

/** The files that OMP may take a name for: it drops decorations, and selectors such as `:1-20`. */
function spellings(name: string, place: Place): string[] {
  const bare = name
    .trim()
    .replace(/^\[(.*?)(#\w{4})?\]$/, "$1")
    .replace(/^(["'])(.*)\1$/, "$2")
    .replace(/^[@:](?=[/~.])/, "")
    .replace(/^file:\/\/.*/i, url => Bun.fileURLToPath(url));
  if (URL_SCHEME.test(bare)) return [bare];
  const absolute = (file: string) => path.resolve(place.cwd, expandHome(file, place.home));
  return [...new Set([bare, bare.replace(/(?<=..)[:?].*/s, "")])].map(absolute);
}

/** How each of the edit tool's patch languages names a file to change, and one to create. */
const EXISTING_FILES =
  /^\s*\[(.+)#\w{4}\]\s*$|^\s*\*\*\* (?:Update|Delete) File: (.+)|<SM:EDIT\b[^>]*\bpath=("[^"]+"|'[^']+')/gm;
const NEW_FILES = /^\s*(?:MV\s+|\*\*\* (?:Add File|Move to): )(.+)/gm;

function editTargets(input: Input): { existing: string[]; created: string[] } {
  const patch = strings([input.input, input._input]).join("\n");
  const edits: (Input | null)[] = Array.isArray(input.edits) ? input.edits : [];
  const named = strings([input.path, input.paths]);
  const creates = edits.some(edit => edit?.op === "create");
  return {
    existing: [...groups(patch, EXISTING_FILES), ...(creates ? [] : named)],
    created: [...groups(patch, NEW_FILES), ...strings(edits.map(edit => edit?.rename)), ...(creates ? named : [])],
  };
}

/** For each match, the one group that took part in it. */
function groups(text: string, form: RegExp): string[] {
  return [...text.matchAll(form)].map(match => match.slice(1).join(""));
}

/**
 * Given a path that does not exist, `read` settles for one that ends like it, outside node_modules
 * unless it says so. `edit` may settle for any file of that name.
 */
function namesakes(name: string, tool: string, place: Place): string[] {
  const files = spellings(name, place);
  if (files.some(file => URL_SCHEME.test(file) || fs.existsSync(file))) return [];
  const missing = files.at(-1) ?? "";
  const base = path.basename(missing);
  const ending = path.sep + (tool === "read" ? path.relative(place.cwd, missing) : base);
  const skipped = tool === "read" && !ending.includes("node_modules") ? [".git", "node_modules"] : [".git"];
  const found: string[] = [];
  const folders = [place.cwd];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      if (entry.name === base) found.push(path.join(folder, base));
      if (entry.isDirectory() && !skipped.includes(entry.name)) folders.push(path.join(folder, entry.name));
    }
  }
  return found.filter(file => file.endsWith(ending));
}

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // OMP cannot list it either.
  }
}

const STARTS_PROGRAMS =
  /\b(subprocess|child_process|pexpect|execa|os\.(system|popen|exec|spawn|posix_spawn)\w*|Bun\.spawn\w*|create_subprocess_\w+)\b|Bun\.\$|(?<![\w/])\$`|from os import .*\b(system|popen)\b/;
const SHELL_ESCAPE = /^\s*(?:!(?!=)|%(?:sx|system)\b)(.*)|^\s*%%(?:bash|sh)\b([^]*)/gm;
const DELETES_TREES = /\b(rmtree|rmSync|rmdirSync)\b|\.rm\(/;
const WRITES_FILES = /\b(write|append|unlink|remove|rename|truncate|copy|move)\w*\s*\(|\bopen\(.*["'][wax]\w?\+?["']/;
const STRING_LITERAL = /"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`]*)`/g;

/** Code cannot be judged like a command. Its string literals are the best evidence there is. */
function effectsOfCell(code: string, language: unknown, scope: Scope, place: Place): Effects {
  const literals = groups(code, STRING_LITERAL).filter(Boolean);
  const escapes = language === "js" ? [] : groups(code, SHELL_ESCAPE);
  const starts = STARTS_PROGRAMS.test(code);
  const deletes = DELETES_TREES.test(code);
  const lists = starts ? groups(code, /\[([^[\]]*)\]/g).map(list => groups(list, STRING_LITERAL)) : [];
  const { commands, reads, changes } = running([
    ...[...escapes, ...(starts ? literals : [])].flatMap(text => commandsInScript(text, scope)),
    ...lists.flatMap(words => commandsInArgv(words, scope)),
  ]);
  const files = literals.filter(text => !/^file:|[\n\0]/i.test(text)).flatMap(text => spellings(text, place));
  return {
    commands,
    reads: [...reads, ...files],
    changes: [...changes, ...(deletes || WRITES_FILES.test(code) ? files : [])],
    opaque: starts || deletes || escapes.length > 0,
  };
}
