// What a call of the edit tool would do to each file, in any of OMP's edit modes.
import { type Input, strings } from "./inputs.ts";

export interface FileEdit {
  /** As the model typed it. */
  path: string;
  operation: "create" | "update" | "delete";
  movedTo?: string;
  /** Lines of text. */
  removed: string[];
  added: string[];
  /** The first and last line of each part that goes, where a mode gives no old text. */
  removedRanges: [number, number][];
}

/** Empty if no target can be read. */
export function readEdits(input: Input): FileEdit[] {
  const lines = linesOf(strings([input.input, input._input]).map(text => text.replace(/\r?\n$/, "")));
  if (lines.length > 0) {
    // A call does not tell its mode. Each reader skips what is not in its own language.
    const edits = [readHashline, readApplyPatch, readSloppy, readSloppyTags].flatMap(read => read(lines));
    // OMP adds the targets that it found. For a language that we cannot read, they are all that we know.
    const isKnown = (file: string) => edits.some(edit => [edit.path, edit.movedTo].includes(file.trim()));
    const missed = strings(input.paths).filter(file => !isKnown(file));
    return [...edits, ...missed.map(file => ({ ...editOf(file), added: lines }))];
  }

  const steps: Input[] = Array.isArray(input.edits) ? input.edits.map(step => ({ ...step })) : [];
  return strings([input.path, input.paths]).flatMap(file =>
    (steps.length > 0 ? steps : [input]).map(step => readStep(file, step)),
  );
}

function linesOf(text: unknown): string[] {
  return strings(text).flatMap(part => (part ? part.split(/\r?\n/) : []));
}

function editOf(file: string, verb = ""): FileEdit {
  const operation = /^(add|create)$/i.test(verb) ? "create" : /^delete$/i.test(verb) ? "delete" : "update";
  return { path: file.trim(), operation, removed: [], added: [], removedRanges: [] };
}

function takeDiffRow(edit: FileEdit | undefined, row: string): void {
  if (row.startsWith("+")) edit?.added.push(row.slice(1));
  if (row.startsWith("-")) edit?.removed.push(row.slice(1));
}

/** The modes `replace` and `patch`. */
function readStep(file: string, step: Input): FileEdit {
  const edit = editOf(file, strings(step.op)[0]);
  edit.movedTo = strings(step.rename)[0];
  edit.removed = linesOf(step.old_string);
  edit.added = linesOf(step.new_string);
  for (const row of linesOf(step.diff)) {
    if (edit.operation === "create") edit.added.push(row.replace(/^\+/, ""));
    else takeDiffRow(edit, row);
  }
  return edit;
}

const TAGGED_HEADER = /^\s*\[(.+)#\w{4}\]\s*$/;
const ANY_HEADER = /^\s*\[(.+?)\s*(?:#\w{4})?\]\s*$/;
// OMP forgives a header such as `[*** Update File: a.txt#12AB]`.
const HEADER_NOISE = /^\s*\**\s*(?:(?:update|add|delete|move)[^:/]*:)?\s*\**/i;

function readHashline(lines: string[]): FileEdit[] {
  // In another mode, `[name]` is a line of the file.
  const first = lines.find(line => line.trim() && !/^\s*\*\*\* Begin Patch/.test(line));
  const header = ANY_HEADER.test(first ?? "") ? ANY_HEADER : TAGGED_HEADER;
  const edits: FileEdit[] = [];
  for (const line of lines) {
    const file = header.exec(line)?.[1];
    if (file) edits.push(editOf(file.replace(HEADER_NOISE, "")));
    const edit = edits.at(-1);
    if (file || !edit) continue;
    const [, from, to] = /^\s*(?:PUT|CUT) (\d+)(?:\.=(\d+))?/.exec(line) ?? [];
    if (from) edit.removedRanges.push([Number(from), Number(to ?? from)]);
    if (line.trim() === "REM") edit.operation = "delete";
    edit.movedTo = /^\s*MV\s+(.+)/.exec(line)?.[1] ?? edit.movedTo;
    takeDiffRow(edit, line);
  }
  return edits;
}

function readApplyPatch(lines: string[]): FileEdit[] {
  const edits: FileEdit[] = [];
  for (const line of lines) {
    // Any verb counts, also one that a later OMP adds.
    const [, verb, file] = /^\s*\*{3}\s*(\w+) File:\s*(\S.*)/i.exec(line) ?? [];
    if (file) edits.push(editOf(file, verb));
    const edit = edits.at(-1);
    if (edit) edit.movedTo = /^\s*\*{3}\s*Move to:\s*(\S.*)/i.exec(line)?.[1] ?? edit.movedTo;
    takeDiffRow(edit, line);
  }
  return edits;
}

function readSloppy(lines: string[]): FileEdit[] {
  const edits: FileEdit[] = [];
  let file: string | undefined;
  let body: string[] | undefined;
  for (const line of lines) {
    const [, header, rest = ""] = /^@@:(\w+)(.*)/.exec(line) ?? [];
    if (header === "open") {
      file = unquoted(rest.trim()) || file;
      if (file) edits.push(editOf(file));
      body = undefined;
    } else if (header) body = header === "find" ? edits.at(-1)?.removed : edits.at(-1)?.added;
    else body?.push(line.replace(/^\\(?=\\*@@:)/, ""));
  }
  return edits;
}

function unquoted(file: string): string {
  try {
    return file.startsWith('"') ? JSON.parse(file) : file;
  } catch {
    return file;
  }
}

const SLOPPY_TAG = /<SM:EDIT\b[^>]*?\b(?:path|file)\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))/i;

/** The sloppy mode as OMP 18 spells it. */
function readSloppyTags(lines: string[]): FileEdit[] {
  const edits: FileEdit[] = [];
  let body: string[] | undefined;
  for (const line of lines) {
    const file = SLOPPY_TAG.exec(line)?.slice(1).join("");
    if (file) edits.push(editOf(file));
    if (/^\s*<SM:FIND>/i.test(line)) body = edits.at(-1)?.removed;
    else if (/^\s*<SM:(PUT|AFTER)>/i.test(line)) body = edits.at(-1)?.added;
    else if (/^\s*<\/?SM:/i.test(line)) body = undefined;
    const text = line.replace(/^\s*<SM:\w+>|<\/SM:\w+>\s*$/gi, "");
    if (text || text === line) body?.push(text);
  }
  return edits;
}
