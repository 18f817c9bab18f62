// The files that OMP may use in place of a missing one.
import * as fs from "node:fs";
import * as path from "node:path";
import { type Place, spellings, URL_SCHEME } from "./inputs.ts";

/**
 * Given a path that does not exist, `read` takes one that ends like it, outside node_modules
 * unless it says so. `edit` may take any file of that name.
 */
export function namesakes(name: string, tool: string, place: Place): string[] {
  const files = spellings(name, place);
  if (files.some(file => URL_SCHEME.test(file) || fs.existsSync(file))) return [];
  const missing = files.at(-1) ?? "";
  const base = path.basename(missing);
  const ending = path.sep + (tool === "read" ? path.relative(place.cwd, missing) : base);
  const skipped = tool === "read" && !ending.includes("node_modules") ? [".git", "node_modules"] : [".git"];
  const found: string[] = [];
  const folders = [place.cwd];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      if (entry.name === base) found.push(path.join(folder, base));
      if (entry.isDirectory() && !skipped.includes(entry.name)) folders.push(path.join(folder, entry.name));
    }
  }
  return found.filter(file => file.endsWith(ending));
}

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // OMP cannot list it either.
  }
}
