// The arguments of a tool call, and the files that they name.
import * as fs from "node:fs";
import * as path from "node:path";

export type Input = Record<string, unknown>;

export interface Place {
  /** The project's root, where OMP runs. */
  cwd: string;
  home: string;
}

export const URL_SCHEME = /^[a-z][a-z0-9+.-]*:\/\//i;

export function strings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(strings) : [];
}

export function expandHome(file: string, home: string): string {
  return file.replace(/^~(?=\/|$)/, () => home);
}

/** The files that OMP may take a name for: it drops decorations, and selectors such as `:1-20`. */
export function spellings(name: string, place: Place): string[] {
  const bare = name
    .trim()
    .replace(/^\[(.*?)(#\w{4})?\]$/, "$1")
    .replace(/^(["'])(.*)\1$/, "$2")
    .replace(/^[@:](?=[/~.])/, "")
    .replace(/^file:\/\/.*/i, url => Bun.fileURLToPath(url));
  if (URL_SCHEME.test(bare)) return [bare, ...shownByGit(bare, place.cwd)];
  const absolute = (file: string) => path.resolve(place.cwd, expandHome(file, place.home));
  return [...new Set([bare, bare.replace(/(?<=..)[:?].*/s, "")])].map(absolute);
}

/** The file whose text `git://show/REV:PATH` gives. */
function shownByGit(url: string, cwd: string): string[] {
  const file = /^git:\/\/show\/[^:]+:([^:?]*)/i.exec(url.replace(/(%[\da-f]{2})+/gi, decoded))?.[1];
  return file === undefined ? [] : [path.join(repositoryTop(cwd) ?? cwd, file)];
}

function decoded(percentEscapes: string): string {
  return Buffer.from(percentEscapes.replaceAll("%", ""), "hex").toString();
}

export function repositoryTop(cwd: string): string | undefined {
  for (let top = cwd; top !== path.dirname(top); top = path.dirname(top)) {
    if (fs.existsSync(path.join(top, ".git"))) return top;
  }
  return undefined;
}

/** On OMP 18, the tool behind a `write` to `xd://NAME`. OMP reports that tool's own call next. */
export function deviceOf(tool: string, input: Input): string | undefined {
  return tool === "write" ? /^xd:\/\/([\w.-]+)/i.exec(strings(input.path)[0] ?? "")?.[1] : undefined;
}

/** The text that a `write` to `proc://NAME` types into a running process, which may be a shell. */
export function typedText(tool: string, input: Input): string | undefined {
  const types = tool === "write" && /^\W*proc:\/\/[^/]+\/?$/i.test(strings(input.path)[0] ?? "");
  return types ? strings(input.content).join("\n") : undefined;
}

/** Whether a `write` goes to an agent or a process, and not to a file. */
export function isMessage(tool: string, input: Input): boolean {
  return tool === "write" && /^(agent|proc):\/\//i.test(strings(input.path)[0] ?? "");
}

/** Whether `text` is `pattern`, in which `*` stands for anything. Linear, unlike a RegExp of it. */
export function matchesText(pattern: string, text: string): boolean {
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop();
  if (tail === undefined) return text === head;
  let at = text.startsWith(head) ? head.length : -1;
  for (const piece of middle) {
    if (at < 0) return false;
    const found = text.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  return at >= 0 && text.slice(at).endsWith(tail);
}
