// The programs that a script runs, also behind `sudo`, `bash -c` and their like, and their files.
import * as path from "node:path";
import { type Scope, type SimpleCommand, scanShell } from "./shell.ts";

export interface Command {
  /** Without its folder. */
  program: string;
  args: string[];
  cwd: string;
  /** Absolute paths. */
  reads: string[];
  changes: string[];
  /** A shell function piped into itself. */
  forks: boolean;
}

/** Programs that run their arguments, each with its options that take a separate value. */
const WRAPPERS = new Map(
  Object.entries({
    builtin: "",
    bunx: "-p --package",
    busybox: "",
    command: "",
    doas: "-u -C",
    env: "-u -C --unset --chdir",
    exec: "-a",
    ionice: "-c -n",
    nice: "-n --adjustment",
    nohup: "",
    npx: "-p --package",
    setsid: "",
    stdbuf: "-i -o -e",
    sudo: "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    time: "-f -o",
    timeout: "-k -s --kill-after --signal",
    uvx: "--from --with",
    watch: "-n --interval",
    xargs: "-a -d -E -I -L -n -P -s",
  }),
);
const SHELL = /^((ba|da|k|z|a|fi)?sh|su)$/;
const KEYWORD = /^([!{}]|if|then|elif|else|while|until|do)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)\+?=(.*)$/s;
const READER = /^(cat|head|tail|less|more|nl|tac|cut|sort|diff|base64|xxd|od|strings|source|\.)$/;
/** Readers whose first operand is a pattern or a program. */
const FILTER = /^(e?grep|rg|sed|awk|jq)$/;
const CHANGER = /^(rm|rmdir|unlink|shred|mv|tee|touch|truncate)$/;

export const isOption = (word: string) => /^-./.test(word);

export function commandsInScript(script: string, scope: Scope): Command[] {
  const found: Command[] = [];
  scanShell(script, { ...scope }, (simple, current) => found.push(...commandsIn(simple, current)));
  return found;
}

export function commandsInArgv(words: string[], scope: Scope): Command[] {
  return commandsIn({ words, readsFrom: [], writesTo: [] }, { ...scope });
}

/** The command itself, then whatever it runs in turn. */
function commandsIn(simple: SimpleCommand, scope: Scope): Command[] {
  const start = simple.words.findIndex(word => !KEYWORD.test(word) && !ASSIGNMENT.test(word));
  const [first = "", ...args] = start < 0 ? [] : simple.words.slice(start);
  const program = path.basename(first);
  const { reads, changes } = filesNamed(program, args);
  const absolute = (file: string) => path.resolve(scope.cwd, file);
  const command: Command = {
    program,
    args,
    cwd: scope.cwd,
    reads: [...simple.readsFrom, ...reads].map(absolute),
    changes: [...simple.writesTo, ...changes].map(absolute),
    forks: scope.functions.includes(first) && simple.pipedFrom?.words.at(-1) === first,
  };
  if (!program || /^(export|local|declare|readonly)$/.test(program)) assign(simple.words, scope);
  if (/^(cd|pushd|popd)$/.test(program)) changeFolder(command, scope);
  return [command, ...commandsBehind(command, simple, scope)];
}

function commandsBehind({ program, args }: Command, simple: SimpleCommand, scope: Scope): Command[] {
  if (program === "eval") return commandsInScript(args.join(" "), scope);
  if (SHELL.test(program)) {
    const flag = args.findIndex(arg => /^(-[a-zA-Z]*c[a-zA-Z]*|--command)$/.test(arg));
    if (flag >= 0) return commandsInScript(args.slice(flag).find(arg => !isOption(arg)) ?? "", scope);
    const scriptFile = afterOptions(args, "-o -O");
    return [...commandsInArgv(scriptFile, scope), ...commandsInScript(textFedTo(simple) ?? "", scope)];
  }
  if (program === "find") {
    const flag = args.findIndex(arg => /^-exec(dir)?$/.test(arg));
    return flag < 0 ? [] : commandsInArgv(args.slice(flag + 1), scope);
  }
  if (/^(uv|poetry|pipenv|bundle|pnpm|npm|yarn)$/.test(program) && /^(exec|run)$/.test(args[0] ?? "")) {
    // For npm and its kin, `run` names a script in package.json rather than a program.
    const named = args[0] === "run" && /npm|yarn/.test(program);
    return named ? [] : commandsInArgv(afterOptions(args.slice(1), "--with --project"), scope);
  }
  const valued = WRAPPERS.get(program);
  if (valued === undefined || (program === "command" && /^-[vV]/.test(args[0] ?? ""))) return [];
  const words = afterOptions(args, valued).slice(program === "timeout" ? 1 : 0);
  if (program === "watch") return commandsInScript(words.join(" "), scope);
  if (program === "xargs") words.push(...(textFedTo(simple)?.match(/\S+/g) ?? []));
  return commandsIn({ ...simple, words, readsFrom: [], writesTo: [] }, scope);
}

function afterOptions(args: string[], valued: string): string[] {
  let at = 0;
  while (isOption(args[at] ?? "")) at += valued.split(" ").includes(args[at] ?? "") ? 2 : 1;
  return args.slice(at);
}

/** A command's standard input, where the script spells it out. */
function textFedTo({ stdin, pipedFrom }: SimpleCommand): string | undefined {
  const [program = "", ...args] = pipedFrom?.words ?? [];
  if (!/^(echo|printf)$/.test(program)) return stdin ?? pipedFrom?.stdin;
  return afterOptions(args, "").join(" ").replaceAll("\\n", "\n");
}

function filesNamed(program: string, args: string[]): { reads: string[]; changes: string[] } {
  const operands = args.filter(arg => arg && !isOption(arg));
  if (READER.test(program)) return { reads: operands, changes: [] };
  if (CHANGER.test(program)) return { reads: [], changes: operands };
  if (program === "cp") return { reads: operands.slice(0, -1), changes: operands.slice(-1) };
  if (FILTER.test(program)) {
    const inPlace = program === "sed" && args.some(arg => /^(-[a-zA-Z]*i|--in-place)/.test(arg));
    return { reads: operands.slice(1), changes: inPlace ? operands.slice(1) : [] };
  }
  const given = (key: string) => args.filter(arg => arg.startsWith(key)).map(arg => arg.slice(key.length));
  return program === "dd" ? { reads: given("if="), changes: given("of=") } : { reads: [], changes: [] };
}

function assign(words: string[], scope: Scope): void {
  for (const word of words) {
    const [, name, value = ""] = ASSIGNMENT.exec(word) ?? [];
    if (name) scope.variables = { ...scope.variables, [name]: value };
  }
}

function changeFolder({ program, args }: Command, scope: Scope): void {
  const named = args.find(arg => !isOption(arg)) ?? scope.variables.HOME;
  const folder = program === "popd" || named === "-" ? scope.variables.OLDPWD : named;
  scope.variables = { ...scope.variables, OLDPWD: scope.cwd };
  scope.cwd = path.resolve(scope.cwd, folder ?? ".");
}
