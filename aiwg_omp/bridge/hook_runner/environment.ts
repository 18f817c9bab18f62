// The command line and the variables of a hook, and the variables that hooks give to the bash tool.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { ExtensionAPI } from "@oh-my-pi/pi-coding-agent";
import { runProcess } from "./process.ts";
import { type Hook, pluginFolder, type Setup } from "./setup.ts";

export type Variables = Record<string, string>;

export function pluginVariables(hook: Hook, setup: Setup, cwd: string): Variables {
  const dataHome = process.env.XDG_DATA_HOME || path.join(os.homedir(), ".local", "share");
  const data = path.join(dataHome, "aiwg", "plugins", hook.bundle.replace(/[^\w-]/g, "-"));
  try {
    fs.mkdirSync(data, { recursive: true });
  } catch {
    // Few hooks use the folder, so a read-only home must not stop them all.
  }
  return {
    CLAUDE_PLUGIN_ROOT: pluginFolder(hook.root, setup),
    CLAUDE_PLUGIN_DATA: data,
    CLAUDE_PROJECT_DIR: cwd,
    ...(hook.skill && { CLAUDE_SKILL_DIR: pluginFolder(hook.skill, setup) }),
    PYTHONDONTWRITEBYTECODE: "1", // Or Python leaves `__pycache__` among the deployed files.
  };
}

const PLACEHOLDER = /\$\{(CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR|SKILL_DIR))\}/g;
const QUOTED_OR_VARIABLE = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\{CLAUDE_\w+\}|\$CLAUDE_\w+/gs;

export function commandLine({ command, args }: Hook, variables: Variables): string[] {
  if (args) return [command, ...args].map(word => word.replace(PLACEHOLDER, (_, name) => variables[name] ?? ""));
  // Claude fills in a placeholder even between single quotes. And our paths may hold spaces.
  const script = command.replace(QUOTED_OR_VARIABLE, part => {
    if (part.startsWith("'")) return part.replace(PLACEHOLDER, placeholder => `'"${placeholder}"'`);
    return part.startsWith("$") ? `"${part}"` : part;
  });
  return [shellProgram(), "-c", script];
}

function shellProgram(): string {
  return Bun.which("bash") ?? "sh";
}

/** A plugin's programs come last, so that they cannot take the place of the system's. */
export function addPluginsToPath(setup: Setup): void {
  const folders = process.env.PATH?.split(path.delimiter) ?? [];
  const bins = setup.roots.map(root => path.join(pluginFolder(root, setup), "bin"));
  const missing = bins.filter(bin => !folders.includes(bin) && fs.existsSync(bin));
  if (missing.length > 0) process.env.PATH = [...folders, ...missing].join(path.delimiter);
}

/** What the shell lines in a CLAUDE_ENV_FILE export. */
export async function exportsOf(file: string, cwd: string): Promise<Variables> {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.size) return {};
  const argv = [shellProgram(), "-c", '. "$0" >&2; env -0', file];
  const { stdout, code, fault } = await runProcess({ argv, cwd, env: process.env, stdin: "", seconds: 1.5 });
  if (code !== 0) throw new Error(`the script in CLAUDE_ENV_FILE ${fault ?? `ended with exit code ${code}`}`);
  const variables: Variables = {};
  for (const entry of stdout.split("\0")) {
    const [, name, value = ""] = /^(\w+)=(.*)$/s.exec(entry) ?? [];
    if (name && process.env[name] !== value && !/^(_|SHLVL|PWD|OLDPWD)$/.test(name)) variables[name] = value;
  }
  return variables;
}

/** OMP copies the environment once, at the first bash call. A later value has to go into that copy too. */
export function updateBashVariables(pi: ExtensionAPI, variables: Variables): void {
  Object.assign(pi.pi.settings.getShellConfig().env, variables);
}
