// What an `eval` cell would do. Code cannot be judged like a command: its string literals are the best evidence.
import { expandHome, type Place } from "./inputs.ts";
import { UNKNOWN } from "./shell.ts";

export interface Cell {
  /** The command lines that it gives to a shell or starts, its commits included. */
  scripts: string[];
  /** What else may be a command: in a cell that starts programs, every literal and list. A deleted tree is an `rm`. */
  suspects: string[];
  /** Every literal that could name a file. */
  paths: string[];
  writes: boolean;
}

const STARTS_PROGRAMS =
  /\b(subprocess|child_process|pexpect|execa|os\.(system|popen|exec|spawn|posix_spawn)\w*|Bun\.spawn\w*|create_subprocess_\w+)\b|Bun\.\$|(?<![\w/])\$`|(?<![\w.`])sh[(`]|from os import .*\b(system|popen)\b/;
const SHELL_ESCAPE = /^\s*(?:!(?!=)|%(?:sx|system)\b)(.*)|^\s*%%(?:bash|sh)\b([^]*)/gm;
// OMP's `commit` helper does not start git. A draft can be committed by a later cell.
const COMMITS = /\bcommit\.draft\(|\.commit\(\s*(?:subject\s*=|f?["'`])/;
const SKIPS_GIT_HOOKS = /\bno_?verify\s*[=:]\s*true\b/i;
const RUNS =
  /(?<![\w.`/])(?:sh|\$)(?=`)|\bBun\.\$(?=`)|(?:(?<![\w.`])sh|\b(?:os\.(?:system|popen)|subprocess\.\w+|execSync|Bun\.spawn\w*))\(\s*(?:command\s*=)?/g;
const DELETES_TREE = /\b(?:rmtree|rmSync|rmdirSync|rm)\(/g;
const WRITES_FILES = /\b(write|append|unlink|remove|rename|truncate|copy|move)\w*\s*\(|\bopen\(.*["'][wax]\w?\+?["']/;
const STRING_LITERAL = /"""([^]*?)"""|'''([^]*?)'''|"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`]*)`/g;
const BRACKETED = /\((?:[^()]|\([^()]*\))*\)|\[[^[\]]*\]/;
const ARGUMENT = new RegExp(`(?:${STRING_LITERAL.source}|${BRACKETED.source}|[^,()[\\]])+`, "g");

export function readCell(code: string, language: unknown, place: Place): Cell {
  // In a template, `${name}` is the code's own value and not a variable of the shell.
  const plain = language === "js" ? code.replace(/\$\{(?!HOME\})[^{}]*\}/g, () => UNKNOWN) : code;
  const literals = groups(plain, STRING_LITERAL).filter(Boolean);
  const valueOf = (expression: string) => evaluated(expression, plain, place);
  const deleted = firstArguments(plain, DELETES_TREE).map(tree => commandOf(["rm", "-r", valueOf(tree)]));
  const lists = (plain.match(/\[[^[\]]*\]/g) ?? []).map(valueOf);
  const scripts = [
    ...(language === "js" ? [] : groups(code, SHELL_ESCAPE)),
    ...firstArguments(plain, RUNS).map(valueOf),
    ...commits(plain, valueOf),
  ];
  return {
    scripts: scripts.filter(script => script.trim() && script !== UNKNOWN),
    suspects: [...(STARTS_PROGRAMS.test(code) ? [...literals, ...lists] : []), ...deleted],
    paths: literals.filter(text => !/^file:|[\n\0]/i.test(text)),
    writes: deleted.length > 0 || WRITES_FILES.test(code),
  };
}

/** The `git commit` that does what the cell asks of OMP's helper. */
function commits(code: string, valueOf: (expression: string) => string): string[] {
  const skipsHooks = code.includes("commit(") && SKIPS_GIT_HOOKS.test(code);
  if (!skipsHooks && !COMMITS.test(code)) return [];
  const options = [...(skipsHooks ? ["--no-verify"] : []), ...(/\bamend\s*[=:]\s*true\b/i.test(code) ? ["--amend"] : [])];
  const subjects = firstArguments(code, /\.commit\(\s*(?:subject\s*=)?/g).map(valueOf);
  const messages = subjects.map(subject => (subject === UNKNOWN ? [] : ["-m", subject]));
  return (messages.length > 0 ? messages : [[]]).map(message => commandOf(["git", "commit", ...options, ...message]));
}

function commandOf(words: string[]): string {
  return words.map(word => (/^[\w./=:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** The expression after each match. A template that is not in parentheses ends at its backtick. */
function firstArguments(code: string, call: RegExp): string[] {
  const first = new RegExp(`\`[^\`]*\`|${ARGUMENT.source}`, "y");
  return [...code.matchAll(call)].map(match => {
    first.lastIndex = match.index + match[0].length;
    return first.exec(code)?.[0] ?? "";
  });
}

/** For each match, the one group that took part in it. */
function groups(text: string, form: RegExp): string[] {
  return [...text.matchAll(form)].map(match => match.slice(1).join(""));
}

const ONE_LITERAL = new RegExp(`^[rbf]?(?:${STRING_LITERAL.source})$`);
const SAME_PATH = /^(?:[\w.]+\.)?(?:str|Path|expanduser|abspath|realpath|resolve)\((.+)\)$/s;
const HOME_FOLDER =
  /^(?:[\w.]+\.)?(?:home\(\)|homedir\(\)|env\.HOME|(?:environ|getenv|environ\.get)[[(]["']HOME["'][\])])$/;
const CURRENT_FOLDER = /^(?:[\w.]+\.)?(?:getcwd|cwd|Path)\(\)$/;

/** The value of a literal, of a usual way to name a folder, or of a variable that is set to one. A list is a command. */
function evaluated(expression: string, code: string, place: Place): string {
  const text = expression.trim();
  const literal = ONE_LITERAL.exec(text)?.slice(1).join("");
  if (literal !== undefined) return expandHome(text.startsWith("r") ? literal : unescaped(literal), place.home);
  const items = /^\[[^[\]]*\]$/.test(text) ? text.slice(1, -1).trim().match(ARGUMENT) : null;
  if (items) return commandOf(items.map(item => evaluated(item, code, place)));
  if (HOME_FOLDER.test(text)) return place.home;
  if (CURRENT_FOLDER.test(text)) return place.cwd;
  const inner = SAME_PATH.exec(text)?.[1];
  if (inner) return evaluated(inner, code, place);
  const assignment = /^\w+$/.test(text) ? new RegExp(`\\b${text} *= *([^=;\\n][^;\\n]*)`).exec(code) : null;
  // Without that assignment in the code, two variables that are set to each other come to an end.
  return assignment ? evaluated(assignment[1] ?? "", code.replace(assignment[0], ""), place) : UNKNOWN;
}

function unescaped(literal: string): string {
  return literal.replace(/\\([n"'\\])/g, (_, character) => (character === "n" ? "\n" : character));
}
