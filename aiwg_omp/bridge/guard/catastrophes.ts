// The built-in set: commands that no project's work calls for and that cannot be undone.
import * as path from "node:path";
import type { Place } from "../calls/inputs.ts";
import type { Command } from "./commands.ts";
import { expandBraces, reaches, realPath, segmentsOf, withRealFolder } from "./globs.ts";
import { isOption, isRecursive, operandsOf, partsOfFind } from "./operands.ts";

const SYSTEM_FOLDERS = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap(name => [`/${name}`, `/usr/${name}`]),
  ..."/var/lib /boot /dev /etc /home /opt /root /Applications /Library /System /Users".split(" "),
];
const ANY_HOME = /^\/(home|Users)\/[^/]+$/;
const DISK = /^\/dev\/((sd|hd|vd|xvd)[a-z]|(nvme|mmcblk|md|dm-|r?disk)\d|mapper\/|disk\/)/;
// Endings that make a folder's name stand for all that is in it: `/*`, `/.[!.]*`, `/{*,.*}`.
const ALL_INSIDE = /(^|\/)([.?!^,[\]{}]*\*[*.?!^,[\]{}]*(\/|$))+$/;
// These two are matched against the program and its arguments.
const FORMATS = /^(mkfs\b|mke2fs |mkswap |blkdiscard |wipefs .*-\w*a|sgdisk .*-(Z|-zap)|diskutil (erase|zero))/;
const SHUTS_DOWN = /^((systemctl (-\S+ )*)?(shutdown|reboot|halt|poweroff)|init [06])( |$)/;
// A variable that the script has not set. `${NAME:?}` is safe, since it stops the command.
const OUTER_VARIABLE = /\$([A-Za-z]\w*)|\$\{([A-Za-z]\w*)(?::?-|%\/)?\}/g;
const NARROWS_NOTHING = /^-(delete|type|depth|m(in|ax)depth|xdev|mount|print0?)$/;

/** What the command would do, if that is a catastrophe. */
export function catastrophe(command: Command, place: Place): string | undefined {
  const { program, args, cwd } = command;
  const line = [program, ...args].join(" ");

  for (const word of deletedTrees(program, args)) {
    const loss = pathsOf(word, cwd)
      .map(tree => vitalPart(tree, place))
      .find(Boolean);
    if (!loss) continue;
    if (word.search(OUTER_VARIABLE) < 0) return `deletes ${loss}`;
    return `may delete ${loss}; set the variable in the same command, or write \${NAME:?}`;
  }
  if (/^ch(mod|own|grp)$/.test(program) && isRecursive(args)) {
    const trees = operandsOf(args, "--reference").flatMap(word => pathsOf(word, cwd));
    if (trees.some(isSystemFolder)) return "changes the permissions of a whole system folder";
  }
  const overwritten = FORMATS.test(line) ? args : program === "rm" ? [] : command.changes;
  if (overwritten.some(file => DISK.test(file))) return "overwrites a disk";
  if (SHUTS_DOWN.test(line) && !command.homemade && !args.some(arg => /^(--help|-c)$/.test(arg))) {
    return "shuts the machine down";
  }
  return command.forks ? "is a fork bomb" : undefined;
}

/** The words that name what a command deletes with all that is in it. */
export function deletedTrees(program: string, args: string[]): string[] {
  if (program === "rimraf" || (program === "rm" && isRecursive(args))) return operandsOf(args);
  if (program !== "find") return [];
  const { deletesIn, expression } = partsOfFind(args);
  const valueOf = (test: string) => (expression.includes(test) ? expression[expression.indexOf(test) + 1] : undefined);
  const tests = expression.filter(word => isOption(word) && !NARROWS_NOTHING.test(word) && word !== "-prune");
  if (valueOf("-type") === "l") return [];
  // `find . -name .git` is judged by what it finds at the top.
  if (tests.join() === "-name" && !expression.includes("!")) {
    return deletesIn.map(folder => `${folder}/${valueOf("-name")}`);
  }
  if (tests.length > 0) return [];
  return valueOf("-maxdepth") && valueOf("-type") === "f" ? deletesIn.map(folder => `${folder}/*`) : deletesIn;
}

/** Absolute globs. A variable has the value that OMP's shell starts with, or none. */
export function pathsOf(word: string, cwd: string): string[] {
  const filled = word.replace(OUTER_VARIABLE, (_, bare, braced) => process.env[bare ?? braced] ?? "");
  return expandBraces(filled)
    .filter(Boolean)
    .flatMap(name => {
      const tree = path.resolve(cwd, name);
      return name.endsWith("/") ? [tree, realPath(tree)] : withRealFolder(tree);
    });
}

function vitalPart(tree: string, { cwd, home }: Place): string | undefined {
  const folder = wholeFolder(tree);
  if (isSystemFolder(tree) || ANY_HOME.test(folder) || reaches(folder, home)) return "a system folder or a home folder";
  for (const project of [cwd, realPath(cwd)]) {
    if (reaches(tree, project)) return "the whole project";
    // The repository may start above the project.
    const roots = segmentsOf(project).map((_, up) => path.resolve(project, "../".repeat(up)));
    const history = roots.flatMap(root => ["objects", "refs"].map(name => path.join(root, ".git", name)));
    const named = [tree, ...(folder.includes(`${path.sep}.git`) ? [folder] : [])];
    if (history.some(part => named.some(glob => reaches(glob, part)))) return "the project's git history";
  }
  return undefined;
}

function isSystemFolder(tree: string): boolean {
  return SYSTEM_FOLDERS.some(folder => reaches(wholeFolder(tree), folder));
}

function wholeFolder(tree: string): string {
  return path.resolve(tree.replace(ALL_INSIDE, "$1."));
}
