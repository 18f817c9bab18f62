// What the operator's patterns mean for a command, a path and any other text.
import * as path from "node:path";
import { expandHome, type Input, matchesText, type Place, strings, URL_SCHEME } from "../calls/inputs.ts";
import type { Command } from "./commands.ts";
import { realPath } from "./globs.ts";
import { GIT_OPTIONS, isOption, takesValue } from "./operands.ts";
import { type SimpleCommand, scanShell } from "../calls/shell.ts";

/**
 * Whose pattern it is. Claude Code compares words as text, so its `rm -rf /*` is not every `rm -rf`.
 * Its patterns without `*` take no further arguments.
 */
export type Dialect = "aiwg" | "claude" | "claude-exact";

/** A pattern of several commands, such as `curl | sh`, needs each of them, in that order. */
export function matchesCommands(pattern: string, commands: Command[], place: Place, dialect: Dialect): boolean {
  // Claude Code writes `git push:*` for `git push`, while in `rake db:*` the colon is meant.
  if (pattern.endsWith(":*") && matchesCommands(pattern.slice(0, -2), commands, place, dialect)) return true;
  const wanted: SimpleCommand[] = [];
  const scope = { cwd: place.cwd, variables: { HOME: place.home }, functions: [], substitutions: [] };
  scanShell(pattern, scope, simple => simple.words.length && wanted.push(simple));
  const real = commands.filter(command => command.program);
  let matched: Command[] | undefined;
  for (const { words, pipedFrom } of wanted) {
    const earlier = matched;
    const start = earlier?.[0] ? real.indexOf(earlier[0]) + 1 : 0;
    matched = real.slice(start).filter(command => matchesCommand(words, command, place, dialect));
    if (dialect === "claude-exact") matched = matched.filter(command => command.args.length === words.length - 1);
    if (pipedFrom && earlier) matched = matched.filter(command => earlier.some(command.isFedBy));
    if (matched.length === 0) return false;
  }
  return wanted.length > 0;
}

/** Other spellings of the options that people guard most. */
const SHORT_OPTIONS: Record<string, string> = {
  "git --force": "f",
  "rm --force": "f",
  "rm --recursive": "r",
};

function matchesCommand([first = "", ...words]: string[], command: Command, place: Place, dialect: Dialect): boolean {
  const { program, args } = command;
  const spelled = [first, ...words].join(" ");
  if (matchesText(spelled, [program, ...args].join(" "))) return true;
  if (!matchesText(path.basename(first), program)) return false;

  // Options count wherever they stand, and `-rf` is also `-fr` and `-r -f`.
  const letters = (word: string) => {
    const short = SHORT_OPTIONS[`${program} ${word}`] ?? /^-([a-zA-Z]+)$/.exec(word)?.[1] ?? "";
    return [...(program === "rm" ? short.replace("R", "r") : short)];
  };
  const given = args.flatMap(letters);
  const hasOption = (option: string) =>
    args.some(arg => matchesText(option, arg) || matchesText(`${option}=*`, arg)) ||
    (letters(option).length > 0 && letters(option).every(letter => given.includes(letter)));
  if (!words.filter(isOption).every(hasOption)) return false;

  const wanted = words.filter(word => !isOption(word) && word !== "*");
  const looksLikePath = (word: string) => /[./]/.test(word);
  const isResolved = (word: string) => looksLikePath(word) && (dialect === "aiwg" || !word.includes("*"));
  const fits = (word: string, arg: string) =>
    matchesText(word, arg) ||
    (isResolved(word) && matchesText(path.resolve(place.cwd, word), path.resolve(command.cwd, arg)));
  // A subcommand comes first, but for options and their values: `git -C x push`, not `git stash push`.
  const [subcommand] = wanted;
  if (subcommand && words[0] === subcommand && !looksLikePath(subcommand)) {
    const before = args.slice(
      0,
      Math.max(
        0,
        args.findIndex(arg => fits(subcommand, arg)),
      ),
    );
    if (before.some((arg, at) => !isOption(arg) && !mayTakeValue(program, before[at - 1] ?? ""))) return false;
  }
  return inOrder(
    wanted,
    args.filter(arg => !isOption(arg)),
    fits,
  );
}

/** Of another program than git we do not know the options, so most of them may. */
function mayTakeValue(program: string, word: string): boolean {
  if (!isOption(word)) return false;
  return program === "git" ? takesValue(word, GIT_OPTIONS) : !/^--(no-|.*=)/.test(word);
}

function inOrder<W, T>(wanted: W[], items: T[], fits: (want: W, item: T) => boolean): boolean {
  let next = 0;
  for (const item of items) if (next < wanted.length && fits(wanted[next] as W, item)) next++;
  return next === wanted.length;
}

/** `domain:example.com` is that host, with any scheme, port or path. */
export function matchesDomain(pattern: string, targets: string[]): boolean {
  const host = (target: string) => {
    // OMP also fetches a name that starts with `www.`.
    const address = target.trim().replace(/^www\./i, "https://$&");
    return /^https?:/i.test(address) ? URL.parse(address)?.hostname : undefined;
  };
  const plain = (name: string) => name.toLowerCase().replace(/\.$/, "");
  const wanted = plain(pattern.slice("domain:".length).trim());
  return targets.map(host).some(name => name !== undefined && matchesText(wanted, plain(name)));
}

/** `agent:NAME` is a `task` call that starts this agent, alone or among others. */
export function matchesAgent(pattern: string, input: Input): boolean {
  const wanted = pattern.slice("agent:".length).trim().toLowerCase();
  const tasks: (Input | null)[] = Array.isArray(input.tasks) ? input.tasks : [];
  const agents = [input, ...tasks].flatMap(task => strings(task?.agent));
  return agents.some(agent => matchesText(wanted, agent.trim().toLowerCase()));
}

/** As in .gitignore: a bare name counts at any depth, and a folder covers all that is in it. */
export function matchesPaths(pattern: string, targets: string[], place: Place): boolean {
  if (URL_SCHEME.test(pattern)) {
    return targets.some(target => matchesText(pattern, target) || matchesText(`${pattern}/*`, target));
  }
  // `folder/**` has to cover the folder too, or deleting it whole would pass.
  const anchored = pattern.replace(/(.)\/$/, "$1").includes("/") || /^(~|\.\.?)\/?$/.test(pattern);
  const trimmed = expandHome(pattern, place.home).replace(/(.)\/(\*\*)?$/, "$1");
  const floats = !anchored || trimmed.startsWith("**/");
  const segments = (anchored ? trimmed : `**/${trimmed}`).split("/");
  const firstGlob = segments.findIndex(segment => /[*?[{]/.test(segment));
  const fixed = segments.splice(0, firstGlob < 0 ? segments.length : firstGlob);
  const base = path.resolve(place.cwd, fixed.map(segment => `${segment}/`).join(""));
  const glob = segments.join("/");
  const globs = (glob ? [glob, `${glob}/**`] : []).map(variant => new Bun.Glob(variant));
  const withReal = (file: string) => [...new Set([file, realPath(file)])];
  const folders = withReal(base);

  const covers = (folder: string, file: string) => {
    const steps = path.relative(folder, file).split(path.sep);
    if (steps[0] === ".." && !floats) return false;
    const relative = steps.filter(step => step !== "..").join("/");
    return !glob || globs.some(variant => variant.match(relative));
  };
  const files = targets.filter(target => !URL_SCHEME.test(target)).flatMap(withReal);
  return files.some(file => folders.some(folder => covers(folder, file)));
}
