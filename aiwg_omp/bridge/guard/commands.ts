// The programs that a script runs, also behind `sudo`, `bash -c` and their like.
import * as path from "node:path";
import { spellings, URL_SCHEME } from "../calls/inputs.ts";
import { expandBraces } from "./globs.ts";
import { afterOptions, filesNamed, isOption, operandsOf, partsOfFind } from "./operands.ts";
import { type Scope, type SimpleCommand, scanShell, SUBSTITUTED, UNKNOWN } from "../calls/shell.ts";

export interface Command {
  /** Without its folder. */
  program: string;
  args: string[];
  cwd: string;
  /** Absolute paths. */
  reads: string[];
  changes: string[];
  /** A project's script or a shell function, whichever system program shares its name. */
  homemade: boolean;
  /** The commands of the script that lead to this one, as `sh -c ls` leads to `ls`. */
  origins: SimpleCommand[];
  /** Whether it is given an earlier command's output. */
  isFedBy(earlier: Command): boolean;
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
    corepack: "",
    doas: "-u -C",
    env: "-u -C --unset --chdir",
    exec: "-a",
    flock: "-w -E",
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
const RUNNER_OPTIONS = "-p --python --with --project --directory --extra --group --package";

export function commandsInScript(script: string, scope: Scope): Command[] {
  const found: Command[] = [];
  scanShell(script, { ...scope }, (simple, current) => {
    for (const command of commandsIn(simple, current))
      found.push({ ...command, origins: [...command.origins, simple] });
  });
  return found;
}

export function commandsInArgv(words: string[], scope: Scope): Command[] {
  return commandsIn({ words, readsFrom: [], writesTo: [] }, { ...scope });
}

/** The command itself, then whatever it runs in turn. */
function commandsIn(simple: SimpleCommand, scope: Scope): Command[] {
  const start = simple.words.findIndex(word => !KEYWORD.test(word) && !ASSIGNMENT.test(word));
  const [first = "", ...args] = start < 0 ? [] : simple.words.slice(start);
  const program = path.basename(first).replace(/(?<=.)@.*/, ""); // As in `npx npm@10`.
  const { reads = [], changes = [] } = filesNamed(program, args, scope.cwd);
  const absolute = (file: string) => path.resolve(scope.cwd, file);
  // The commands that are built into OMP's shell also read its URLs.
  const place = { cwd: scope.cwd, home: scope.variables.HOME ?? "~" };
  const source = (file: string) => (URL_SCHEME.test(file) && !/^file:/i.test(file) ? spellings(file, place) : [absolute(file)]);
  const command: Command = {
    program,
    args,
    cwd: scope.cwd,
    reads: [...simple.readsFrom, ...reads].flatMap(expandBraces).flatMap(source),
    changes: [...simple.writesTo, ...changes].flatMap(expandBraces).map(absolute),
    homemade: scope.functions.includes(first) || (first.includes("/") && !/^(\/usr)?\/s?bin\//.test(absolute(first))),
    origins: [],
    isFedBy: earlier => feeds(earlier, simple, scope),
    forks: scope.functions.includes(first) && simple.pipedFrom?.words.at(-1) === first,
  };
  if (!program || /^(export|local|declare|readonly)$/.test(program)) assign(simple.words, scope);
  if (program === "for") assign([`${args[0]}=${args[2] ?? UNKNOWN}`], scope); // The first round.
  if (program === "read")
    assign(
      operandsOf(args).map(name => `${name}=${UNKNOWN}`),
      scope,
    );
  if (/^(cd|pushd|popd)$/.test(program)) changeFolder(command, scope);
  return [command, ...commandsBehind(command, simple, scope)];
}

function commandsBehind({ program, args }: Command, simple: SimpleCommand, scope: Scope): Command[] {
  if (program === "eval") return commandsInScript(args.join(" "), scope);
  if (program === "trap") return commandsInScript(args[0] ?? "", scope);
  if (/^python[\d.]*$/.test(program) && args[0] === "-m") return commandsInArgv(args.slice(1), scope);
  if (SHELL.test(program)) {
    const flag = args.findIndex(arg => /^(-[a-zA-Z]*c[a-zA-Z]*|--command)$/.test(arg));
    if (flag >= 0) return commandsInScript(args.slice(flag).find(arg => !isOption(arg)) ?? "", scope);
    const [file, ...rest] = afterOptions(args, "-o -O");
    const script = file ? commandsInArgv([path.resolve(scope.cwd, file), ...rest], scope) : [];
    return [...script, ...commandsInScript(textFedTo(simple) ?? "", scope)];
  }
  if (program === "find") return partsOfFind(args).runs.flatMap(words => commandsInArgv(words, scope));
  if (/^(uv|poetry|pipenv|bundle|pnpm|npm|yarn)$/.test(program) && /^(exec|run)$/.test(args[0] ?? "")) {
    // For npm and its kin, `run` names a script in package.json rather than a program.
    const named = args[0] === "run" && /npm|yarn/.test(program);
    return named ? [] : commandsInArgv(afterOptions(args.slice(1), RUNNER_OPTIONS), scope);
  }
  const valued = WRAPPERS.get(program);
  if (valued === undefined || (program === "command" && /^-[vV]/.test(args[0] ?? ""))) return [];
  const words = afterOptions(args, valued).slice(/^(timeout|flock)$/.test(program) ? 1 : 0);
  if (program === "watch") return commandsInScript(words.join(" "), scope);
  if (program === "xargs") words.push(...(textFedTo(simple)?.match(/\S+/g) ?? []));
  return commandsIn({ ...simple, words, readsFrom: [], writesTo: [] }, scope);
}

/** Whether output of `earlier` reaches a command through pipes and substitutions, or a file that is piped in. */
function feeds(earlier: Command, simple: SimpleCommand, scope: Scope): boolean {
  const upstream = new Set([simple]);
  for (const { words, stdin, pipedFrom } of upstream) {
    for (const [, number] of [...words, stdin].join(" ").matchAll(SUBSTITUTED)) {
      for (const source of scope.substitutions[Number(number)] ?? []) upstream.add(source);
    }
    if (!pipedFrom) continue;
    // The output of a group, a loop or a function may come from any command before it.
    const [first = ""] = pipedFrom.words;
    if (/^(|\}|done|fi|esac)$/.test(first) || scope.functions.includes(first)) return true;
    upstream.add(pipedFrom);
  }
  upstream.delete(simple);
  const namesItsFile = (word: string) =>
    earlier.changes.includes(path.resolve(earlier.cwd, word)) ||
    earlier.args.some(arg => path.basename(arg) === path.basename(word));
  return [...upstream].some(source => {
    const [program = "", ...args] = source.words;
    const { reads = [] } = filesNamed(program, args, earlier.cwd);
    return earlier.origins.includes(source) || [...reads, ...source.readsFrom].some(namesItsFile);
  });
}

/** A command's standard input, where the script spells it out. */
function textFedTo({ stdin, pipedFrom }: SimpleCommand): string | undefined {
  const [program = "", ...args] = pipedFrom?.words ?? [];
  if (!/^(echo|printf)$/.test(program)) return stdin ?? pipedFrom?.stdin;
  return afterOptions(args).join(" ").replaceAll("\\n", "\n");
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
