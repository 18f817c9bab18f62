// Which files a shell word stands for, without a look at what the folders hold.
import * as fs from "node:fs";
import * as path from "node:path";

const BRACES = /(?<!\$)\{([^{},]*(?:,[^{},]*)+)\}/;
const MOST_EXPANSIONS = 256;

/** `/{usr,etc}` is `/usr` and `/etc`. */
export function expandBraces(word: string): string[] {
  let words = [word];
  while (words.length < MOST_EXPANSIONS && words.some(each => BRACES.test(each))) {
    words = words.flatMap(each => {
      const choices = BRACES.exec(each)?.[1]?.split(",");
      return choices?.map(choice => each.replace(BRACES, () => choice)) ?? [each];
    });
  }
  return words;
}

/** Whether an absolute glob names `file`, or a folder above it. */
export function reaches(glob: string, file: string): boolean {
  const names = segmentsOf(file);
  return segmentsOf(glob).every((segment, at) => {
    const name = names[at];
    if (name === undefined || name === segment) return name === segment;
    // A shell's `*` skips the names that start with a dot.
    return segment.startsWith(".") === name.startsWith(".") && new Bun.Glob(segment).match(name);
  });
}

export function segmentsOf(file: string): string[] {
  return file.split(path.sep).filter(Boolean);
}

/** With links resolved, also for a file that does not exist yet. */
export function realPath(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(realPath(parent), path.basename(file));
  }
}

/** The path, and the same with the links above it resolved. To remove a link leaves its target alone. */
export function withRealFolder(file: string): string[] {
  return [file, path.join(realPath(path.dirname(file)), path.basename(file))];
}
