// What an `eval` cell would do. Code cannot be judged like a command: its string literals are the best evidence.
import { expandHome } from "../calls/inputs.ts";
import { type Command, commandsInArgv, commandsInScript } from "./commands.ts";
import { type Scope, UNKNOWN } from "../calls/shell.ts";

export interface Cell {
  commands: Command[];
  /** Every literal that could name a file. */
  paths: string[];
  writes: boolean;
}

const STARTS_PROGRAMS =
  /\b(subprocess|child_process|pexpect|execa|os\.(system|popen|exec|spawn|posix_spawn)\w*|Bun\.spawn\w*|create_subprocess_\w+)\b|Bun\.\$|(?<![\w/])\$`|(?<![\w.`])sh[(`]|from os import .*\b(system|popen)\b/;
const SHELL_ESCAPE = /^\s*(?:!(?!=)|%(?:sx|system)\b)(.*)|^\s*%%(?:bash|sh)\b([^]*)/gm;
// From OMP 18.20.1 on, a cell can commit without starting git.
const DRAFTS_COMMIT = /\bcommit\.draft\(/;
const SKIPS_GIT_HOOKS = /\bno_?verify\s*[=:]\s*true\b/i;
// The group is the first argument.
const DELETES_TREE = /\b(?:rmtree|rmSync|rmdirSync|rm)\(((?:[^(),]|\((?:[^()]|\([^()]*\))*\))*)/g;
const WRITES_FILES = /\b(write|append|unlink|remove|rename|truncate|copy|move)\w*\s*\(|\bopen\(.*["'][wax]\w?\+?["']/;
const STRING_LITERAL = /"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`]*)`/g;

export function readCell(code: string, language: unknown, scope: Scope): Cell {
  // In a template, `${name}` is the code's own value and not a variable of the shell.
  const plain = language === "js" ? code.replace(/\$\{(?!HOME\})[^{}]*\}/g, () => UNKNOWN) : code;
  const literals = groups(plain, STRING_LITERAL).filter(Boolean);
  const escapes = language === "js" ? [] : groups(code, SHELL_ESCAPE);
  const starts = STARTS_PROGRAMS.test(code);
  const lists = starts ? groups(plain, /\[([^[\]]*)\]/g) : [];
  const deleted = groups(plain, DELETES_TREE);
  const valueOf = (expression: string) => evaluated(expression, plain, scope);
  const argvs = [
    ...lists.map(list => (list.match(LIST_ITEM) ?? []).map(valueOf)),
    ...deleted.map(tree => ["rm", "-r", valueOf(tree)]),
  ];
  if (code.includes("commit(") && SKIPS_GIT_HOOKS.test(code)) argvs.push(["git", "commit", "--no-verify"]);
  else if (DRAFTS_COMMIT.test(code)) argvs.push(["git", "commit"]);
  return {
    commands: [
      ...[...escapes, ...(starts ? literals : [])].flatMap(text => commandsInScript(text, scope)),
      ...argvs.flatMap(words => commandsInArgv(words, scope)),
    ],
    paths: literals.filter(text => !/^file:|[\n\0]/i.test(text)),
    writes: deleted.length > 0 || WRITES_FILES.test(code),
  };
}

/** For each match, the one group that took part in it. */
function groups(text: string, form: RegExp): string[] {
  return [...text.matchAll(form)].map(match => match.slice(1).join(""));
}

const LIST_ITEM = /(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\([^()]*\)|[^,])+/g;
const ONE_LITERAL = new RegExp(`^[rbf]?(?:${STRING_LITERAL.source})$`);
const SAME_PATH = /^(?:[\w.]+\.)?(?:str|Path|expanduser|abspath|realpath|resolve)\((.+)\)$/s;
const HOME_FOLDER =
  /^(?:[\w.]+\.)?(?:home\(\)|homedir\(\)|env\.HOME|(?:environ|getenv|environ\.get)[[(]["']HOME["'][\])])$/;
const CURRENT_FOLDER = /^(?:[\w.]+\.)?(?:getcwd|cwd|Path)\(\)$/;

/** The value of a literal, of a usual way to name a folder, or of a variable that is set to one of these. */
function evaluated(expression: string, code: string, scope: Scope): string {
  const home = scope.variables.HOME ?? "~";
  const text = expression.trim();
  const literal = ONE_LITERAL.exec(text)?.slice(1).join("");
  if (literal !== undefined) return expandHome(literal, home);
  if (HOME_FOLDER.test(text)) return home;
  if (CURRENT_FOLDER.test(text)) return scope.cwd;
  const inner = SAME_PATH.exec(text)?.[1];
  if (inner) return evaluated(inner, code, scope);
  const assignment = /^\w+$/.test(text) ? new RegExp(`\\b${text} *= *([^=;\\n][^;\\n]*)`).exec(code) : null;
  // Without that assignment in the code, two variables that are set to each other come to an end.
  return assignment ? evaluated(assignment[1] ?? "", code.replace(assignment[0], ""), scope) : UNKNOWN;
}
