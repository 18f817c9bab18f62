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
  // A call does not tell its mode. Each reader skips what is not in its own language.
  if (lines.length > 0) return [...readHashline(lines), ...readApplyPatch(lines), ...readSloppy(lines)];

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
    // Any verb counts, also one that a later OMP adds. `Edit` belongs to the sloppy mode.
    const [, verb, file] = /^\s*\*{3}\s*(?!Edit )(\w+) File:\s*(\S.*)/i.exec(line) ?? [];
    if (file) edits.push(editOf(file, verb));
    const edit = edits.at(-1);
    if (edit) edit.movedTo = /^\s*\*{3}\s*Move to:\s*(\S.*)/i.exec(line)?.[1] ?? edit.movedTo;
    takeDiffRow(edit, line);
  }
  return edits;
}

// The sloppy mode has had three spellings: `<SM:EDIT path="a">`, `*** SM:EDIT a` and `*** Edit File: a`.
const SLOPPY_TAG = /<SM:EDIT\b[^>]*?\b(?:path|file)\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))/i;
const SLOPPY_HEADER = /^\s*\*{3}\s*(?:SM:EDIT\s|Edit\s+File:)\s*(?!all\s*$)(\S.*)/i;
const SLOPPY_OLD = /^\s*(?:<SM:FIND>|\*{3}\s*(?:SM:)?Find\s*$)/i;
const SLOPPY_NEW = /^\s*(?:<SM:(?:PUT|AFTER)>|\*{3}\s*(?:SM:PUT|SM:AFTER|Replace|Insert \w+)\s*$)/i;
const SLOPPY_OTHER = /^\s*(?:<\/?SM:|\*{3}\s*(?:SM:EDIT|Edit\s+File:|End\s+Patch))/i;

function readSloppy(lines: string[]): FileEdit[] {
  const edits: FileEdit[] = [];
  let body: string[] | undefined;
  for (const line of lines) {
    const file = SLOPPY_TAG.exec(line)?.slice(1).join("") ?? sloppyPath(line);
    if (file) edits.push(editOf(file));
    if (SLOPPY_OLD.test(line)) body = edits.at(-1)?.removed;
    else if (SLOPPY_NEW.test(line)) body = edits.at(-1)?.added;
    else if (SLOPPY_OTHER.test(line)) body = undefined;
    const text = line
      .replace(SLOPPY_OLD, "")
      .replace(SLOPPY_NEW, "")
      .replace(/<\/SM:\w+>\s*$/i, "");
    if (text || text === line) body?.push(text);
  }
  return edits;
}

function sloppyPath(line: string): string | undefined {
  const file = SLOPPY_HEADER.exec(line)?.[1]
    ?.trim()
    .replace(/\sall$/i, "");
  try {
    return file?.startsWith('"') ? JSON.parse(file) : file;
  } catch {
    return file;
  }
}
