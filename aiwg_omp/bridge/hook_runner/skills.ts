// A hook in a skill's header holds from the skill's first use on. The session's entries remember that, also over a resume.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Input } from "../calls/inputs.ts";
import { entriesSinceClear } from "../calls/sessions.ts";
import { claudeCalls } from "./claude-calls.ts";
import { type Hook, pluginFolder, type Setup } from "./setup.ts";

/** What has happened in a session: a skill was used, or a hook with `once` has run. */
export type Mark = `used ${string}` | `ran ${string}`;

export const MARK_ENTRY = "aiwg-hook-mark";

export function ranMark(hook: Hook): Mark {
  return `ran ${Bun.hash(JSON.stringify(hook))}`;
}

export function isLive(hook: Hook, marks: Mark[]): boolean {
  return marks.includes(`used ${path.basename(hook.skill)}`) && !marks.includes(ranMark(hook));
}

export function marksOf(ctx: ExtensionContext): Mark[] {
  return entriesSinceClear(ctx).flatMap((entry): Mark[] => {
    if (entry.type === "custom" && entry.customType === MARK_ENTRY) return [entry.data as Mark];
    // OMP's own entry for `/skill:NAME`, and for a skill that an agent autoloads.
    const isSkill = entry.type === "custom_message" && entry.customType === "skill-prompt";
    return isSkill ? [`used ${(entry.details as Input | undefined)?.name}`] : [];
  });
}

export function markSkillsWhenRead(pi: ExtensionAPI, setup: Setup): void {
  const folders = new Set(setup.hooks.map(hook => hook.skill).filter(Boolean));
  if (folders.size === 0) return;
  pi.on("tool_result", ({ toolName, input, isError }, ctx) => {
    if (toolName !== "read" || isError) return;
    const reads = claudeCalls(toolName, input, { cwd: ctx.cwd, home: os.homedir() }, setup).map(call => call.input);
    for (const folder of folders) {
      const name = path.basename(folder);
      const isItsFile = (file: unknown) => isSameFile(String(file), path.join(pluginFolder(folder, setup), "SKILL.md"));
      if (reads.some(read => read.skill === name || isItsFile(read.file_path))) pi.appendEntry(MARK_ENTRY, `used ${name}`);
    }
  });
}

function isSameFile(one: string, other: string): boolean {
  return fs.existsSync(one) && fs.existsSync(other) && fs.realpathSync(one) === fs.realpathSync(other);
}
