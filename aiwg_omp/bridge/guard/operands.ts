// A command's arguments: which are options, and which name files that it reads or changes.
import * as fs from "node:fs";
import * as path from "node:path";

export const isOption = (word: string) => /^-./.test(word);

/** Whether the next word is this option's value. `valued` lists such options; `-iu` ends in `-u`. */
export function takesValue(option: string, valued: string): boolean {
  const names = valued.split(" ");
  if (option.startsWith("--")) return names.includes(option);
  return [...option].findIndex(letter => names.includes(`-${letter}`)) === option.length - 1;
}

export function isRecursive(args: string[]): boolean {
  return args.some(arg => /^(-[a-zA-Z]*[rR]|--recursive$)/.test(arg));
}

export function afterOptions(args: string[], valued = ""): string[] {
  let at = 0;
  while (isOption(args[at] ?? "")) at += takesValue(args[at] ?? "", valued) ? 2 : 1;
  return args.slice(at);
}

export function operandsOf(args: string[], valued = ""): string[] {
  const isValue = (before = "") => isOption(before) && takesValue(before, valued);
  return args.filter((arg, at) => arg && !isOption(arg) && !isValue(args[at - 1]));
}

/** Where `find` starts, its tests and actions, and the commands that it runs on each file. */
export function partsOfFind(args: string[]) {
  const words = args.filter(arg => !/^-[HLP]$/.test(arg));
  const starts: string[] = [];
  const expression: string[] = [];
  const runs: string[][] = [];
  let part = starts;
  for (const word of words) {
    if (/^-(exec|ok)(dir)?$/.test(word)) runs.push((part = []));
    else if (part === starts ? /^(-.+|[(!])$/.test(word) : /^[;+]$/.test(word)) (part = expression).push(word);
    else part.push(word);
  }
  const deletes = expression.includes("-delete") || runs.some(([first = ""]) => path.basename(first) === "rm");
  return { deletesIn: !deletes ? [] : starts.length ? starts : ["."], expression, runs };
}

/** The options before git's subcommand that take a separate value. */
export const GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
const READER = /^(cat|head|tail|less|more|nl|tac|cut|sort|diff|base64|xxd|od|strings|source|\.)$/;
const CHANGER = /^(rm|rmdir|unlink|shred|tee|sponge|touch|truncate|mkdir)$/;
const COPIER = /^(cp|mv|ln|install)$/;
const SEARCH_OPTIONS = "-e -f -m -A -B -C -g -t --glob --type --include --exclude --exclude-dir";
/** Readers that first take a pattern or a program, each with its options that take a value. */
const FILTERS = new Map(
  Object.entries({
    awk: "-f -F -v",
    egrep: SEARCH_OPTIONS,
    grep: SEARCH_OPTIONS,
    jq: "",
    perl: "-e",
    rg: SEARCH_OPTIONS,
    sed: "-e -f",
    yq: "",
  }),
);

export function filesNamed(program: string, args: string[], cwd: string): { reads?: string[]; changes?: string[] } {
  if (READER.test(program)) return { reads: operandsOf(args) };
  if (CHANGER.test(program)) return { changes: operandsOf(args) };
  if (COPIER.test(program)) {
    const { sources, targets } = copies(args, cwd);
    return { reads: sources, changes: program === "mv" ? [...sources, ...targets] : targets };
  }
  if (program === "find") return { changes: partsOfFind(args).deletesIn };
  if (program === "git") {
    const [subcommand = "", ...rest] = afterOptions(args, GIT_OPTIONS);
    const objects = operandsOf(rest).filter(name => name.includes(":"));
    if (/^(show|cat-file)$/.test(subcommand)) return { reads: objects.map(name => name.replace(/^[^:]*:/, "git://show/HEAD:")) };
    return /^(rm|mv)$/.test(subcommand) && !rest.includes("--cached") ? filesNamed(subcommand, rest, cwd) : {};
  }
  if (program === "dd") {
    const given = (key: string) => args.filter(arg => arg.startsWith(key)).map(arg => arg.slice(key.length));
    return { reads: given("if="), changes: given("of=") };
  }
  if (program === "sd") {
    const files = operandsOf(args, "-n -f --max-replacements --flags").slice(2);
    return { reads: files, changes: args.some(arg => /^(-p|--preview)$/.test(arg)) ? [] : files };
  }
  const valued = FILTERS.get(program);
  if (valued === undefined) return {};
  const scriptIsOption = args.some(arg => /^-[a-zA-Z]*[ef]$/.test(arg) && takesValue(arg, valued));
  const files = operandsOf(args, valued).slice(scriptIsOption ? 0 : 1);
  const inPlace = /^(sed|perl|yq)$/.test(program) && args.some(arg => /^(-[a-zE0]*i|--in-?place)/.test(arg));
  return { reads: files, changes: inPlace ? files : [] };
}

/** A copy into a folder keeps its name there. */
function copies(args: string[], cwd: string): { sources: string[]; targets: string[] } {
  const sources = operandsOf(args, "-t -m -o -g");
  const target = (args.includes("-t") ? args[args.indexOf("-t") + 1] : sources.pop()) ?? ".";
  const isFolder = target.endsWith("/") || fs.existsSync(`${path.resolve(cwd, target)}/.`);
  return { sources, targets: isFolder ? sources.map(file => path.join(target, path.basename(file))) : [target] };
}
