// The arguments of a tool call, and the files that they name.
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
  if (URL_SCHEME.test(bare)) return [bare];
  const absolute = (file: string) => path.resolve(place.cwd, expandHome(file, place.home));
  return [...new Set([bare, bare.replace(/(?<=..)[:?].*/s, "")])].map(absolute);
}

/** The tool behind a `write` to `xd://NAME`. OMP reports that tool's own call next. */
export function deviceOf(tool: string, input: Input): string | undefined {
  return tool === "write" ? /^xd:\/\/([\w.-]+)/i.exec(strings(input.path)[0] ?? "")?.[1] : undefined;
}

/** The text that a `write` to `proc://NAME` types into a running process, which may be a shell. */
export function typedText(tool: string, input: Input): string | undefined {
  const types = tool === "write" && /^\W*proc:\/\/[^/]+\/?$/i.test(strings(input.path)[0] ?? "");
  return types ? strings(input.content).join("\n") : undefined;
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
