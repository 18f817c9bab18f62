// The built-in set: commands that no project's work calls for and that cannot be undone.
import * as path from "node:path";
import type { Command } from "./commands.ts";
import { isOption, operandsOf, partsOfFind } from "./operands.ts";

const SYSTEM_FOLDER =
  /^\/((usr\/)?(s?bin|lib(32|64)?)|var\/lib|boot|dev|etc|home|opt|root|usr|var|Applications|Library|System|Users)?$/;
const DISK = /^\/dev\/((sd|hd|vd|xvd)[a-z]|(nvme|mmcblk|md|dm-|r?disk)\d|mapper\/|disk\/)/;
// Endings that make a folder's name stand for all that is in it: `/*`, `/.[!.]*`, `/{*,.*}`.
const ALL_INSIDE = /(^|\/)([.?!^,[\]{}]*\*[*.?!^,[\]{}]*(\/|$))+$/;
const NARROWS_NOTHING = /^-(delete|type|depth|m(in|ax)depth|xdev|mount|print0?)$/;
// These two are matched against the program and its arguments.
const FORMATS = /^(mkfs\b|mke2fs |mkswap |blkdiscard |wipefs .*-\w*a|sgdisk .*-(Z|-zap)|diskutil (erase|zero))/;
const SHUTS_DOWN = /^((systemctl (-\S+ )*)?(shutdown|reboot|halt|poweroff)|init [06])( |$)/;

/** What the command would do, if that is a catastrophe. */
export function catastrophe(command: Command, home: string): string | undefined {
  const { program, args, cwd } = command;
  const line = [program, ...args].join(" ");
  const folders = (words: string[]) => words.map(word => path.resolve(cwd, word.replace(ALL_INSIDE, "$1.")));
  const isSystem = (folder: string) => SYSTEM_FOLDER.test(folder);
  const isVital = (folder: string) => isSystem(folder) || `${home}${path.sep}`.startsWith(`${folder}${path.sep}`);
  const trees = args.some(arg => /^(-[a-zA-Z]*[rR]|--recursive$)/.test(arg)) ? operandsOf(args, "--reference") : [];

  const deleted = program === "rm" ? trees : program === "find" ? emptiedByFind(args) : [];
  if (folders(deleted).some(isVital)) return "deletes a system folder or the home folder";
  if (/^ch(mod|own|grp)$/.test(program) && folders(trees).some(isSystem)) {
    return "changes the permissions of a whole system folder";
  }
  const overwritten = FORMATS.test(line) ? args : program === "rm" ? [] : command.changes;
  if (overwritten.some(file => DISK.test(file))) return "overwrites a disk";
  if (SHUTS_DOWN.test(line) && !command.homemade && !args.some(arg => /^(--help|-c)$/.test(arg))) {
    return "shuts the machine down";
  }
  return command.forks ? "is a fork bomb" : undefined;
}

function emptiedByFind(args: string[]): string[] {
  const { deletesIn, expression } = partsOfFind(args);
  return expression.filter(isOption).every(option => NARROWS_NOTHING.test(option)) ? deletesIn : [];
}
