// The built-in set: commands that no project's work calls for and that cannot be undone.
import * as path from "node:path";
import { type Command, isOption } from "./commands.ts";

const SYSTEM_FOLDER =
  /^\/(bin|boot|dev|etc|home|lib(32|64)?|opt|root|sbin|usr|var|Applications|Library|System|Users)?$/;
const DISK = /^\/dev\/((sd|hd|vd|xvd)[a-z]|(nvme|mmcblk|md|dm-|r?disk)\d|mapper\/|disk\/)/;

/** What the command would do, if that is a catastrophe. */
export function catastrophe(command: Command, home: string): string | undefined {
  const { program, args, cwd } = command;
  // `folder/*` is as bad as `folder`.
  const folders = (words: string[]) =>
    words
      .filter(word => word && !isOption(word))
      .map(word => path.resolve(cwd, word.replace(/(^|\/)\.?\*+\/?$/, "$1.")));
  const isSystem = (folder: string) => SYSTEM_FOLDER.test(folder);
  const isVital = (folder: string) => isSystem(folder) || `${home}${path.sep}`.startsWith(`${folder}${path.sep}`);
  const recursive = args.some(arg => /^(-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)$/.test(arg));

  if (program === "rm" && recursive && folders(args).some(isVital)) {
    return "deletes a system folder or the home folder";
  }
  if (program === "find" && findDeletesAll(args)) {
    const starts = args.slice(0, args.findIndex(isOption));
    if (folders(starts.length ? starts : ["."]).some(isVital)) return "deletes a system folder or the home folder";
  }
  if (/^ch(mod|own|grp)$/.test(program) && recursive && folders(args).some(isSystem)) {
    return "changes the permissions of a whole system folder";
  }
  const formats = /^(mkfs(\..+)?|mke2fs|mkswap|wipefs|blkdiscard)$/.test(program);
  const overwrites = program === "rm" ? [] : command.changes;
  if ([...(formats ? args : []), ...overwrites].some(file => DISK.test(file))) return "overwrites a disk";
  const action = program === "systemctl" ? args.find(arg => !isOption(arg)) : program;
  if (/^(shutdown|reboot|halt|poweroff)$/.test(action ?? "") && !args.includes("--help")) {
    return "shuts the machine down";
  }
  return command.forks ? "is a fork bomb" : undefined;
}

function findDeletesAll(args: string[]): boolean {
  const deletes = args.includes("-delete") || (args.includes("-exec") && args.includes("rm"));
  return deletes && !args.some(arg => /^-(i?name|i?path|i?regex|[acm](time|min)|newer|size|empty|xtype)$/.test(arg));
}
