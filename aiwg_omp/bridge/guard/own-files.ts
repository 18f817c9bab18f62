// The guard protects itself, the bridge that other policies import, and the config that holds its policy.
import * as path from "node:path";
import { type Input, strings } from "../calls/inputs.ts";
import { deletedTrees, pathsOf } from "./catastrophes.ts";
import type { Command } from "./commands.ts";
import type { Effects } from "./effects.ts";
import { reaches, realPath, segmentsOf } from "./globs.ts";
import { afterOptions, GIT_OPTIONS, operandsOf } from "./operands.ts";

export const PROJECT_GUARD = ".omp/extensions/aiwg-guard.ts";
export const PROJECT_CONFIG = ".omp/aiwg.yml";

export function thisExtension(): string {
  // OMP adds a query to the name of each module that it loads.
  return path.resolve(import.meta.dir, import.meta.file.replace(/\?.*/, ""));
}

/** `root` is a project whose policy this extension enforces in place of that project's guard. */
export function changesOwnFiles(effects: Effects, input: Input, root?: string): boolean {
  const guards = root ? [thisExtension(), path.join(root, PROJECT_GUARD)] : [thisExtension()];
  const own = guards
    .flatMap(guard => [guard, path.resolve(guard, "../aiwg-bridge.ts"), path.resolve(guard, "../../aiwg.yml")])
    .flatMap(file => [file, realPath(file)]);
  if (effects.unreadable) return strings(input).some(text => own.some(file => text.includes(path.basename(file))));

  const changed = [...effects.changes, ...(effects.changes.length > 0 ? (effects.substitutes?.() ?? []) : [])];
  const files = [...changed, ...effects.commands.flatMap(otherwiseChanged)].flatMap(file => [file, realPath(file)]);
  const trees = effects.commands.flatMap(removedTrees);
  const isNamed = (file: string) =>
    files.some(glob => segmentsOf(glob).length === segmentsOf(file).length && reaches(glob, file));
  const isInside = (file: string) => trees.some(tree => reaches(tree, file));
  return own.some(isNamed) || own.some(isInside) || effects.commands.some(turnsGuardOff);
}

/** Files that get other permissions, or an older text. */
function otherwiseChanged({ program, args, cwd }: Command): string[] {
  const [subcommand = "", ...rest] = program === "git" ? afterOptions(args, GIT_OPTIONS) : [];
  const reverts = /^(checkout|restore)$/.test(subcommand) && !rest.includes("--staged");
  const changes = reverts || /^ch(mod|own)$/.test(program);
  return changes ? operandsOf(args).flatMap(word => pathsOf(word, cwd)) : [];
}

/** What is deleted or moved away, with all that is in it. */
function removedTrees({ program, args, cwd }: Command): string[] {
  if (program === "git" && args.includes("--cached")) return [];
  const [verb = "", ...rest] = program === "git" ? afterOptions(args, GIT_OPTIONS) : [program, ...args];
  const moved = rest.includes("-t") ? operandsOf(rest, "-t") : operandsOf(rest).slice(0, -1);
  return (verb === "mv" ? moved : deletedTrees(verb, rest)).flatMap(word => pathsOf(word, cwd));
}

/** `aiwg refresh` is allowed: it writes only the policy that the user has put in the config. */
function turnsGuardOff({ program, args }: Command): boolean {
  if (!/^aiwg(_omp)?$/.test(program) || args.some(arg => /^(--dry-run|--help)$/.test(arg))) return false;
  const removesAll = args.includes("remove") && args.includes("omp");
  return removesAll || /--policy[ =]none/.test(args.join(" "));
}
