// Shell syntax: enough of it to tell the commands in a script from the text that they are given.
import * as path from "node:path";
import { repositoryTop } from "./inputs.ts";

export interface SimpleCommand {
  words: string[];
  readsFrom: string[];
  writesTo: string[];
  /** A here-document or here-string. */
  stdin?: string;
  pipedFrom?: SimpleCommand;
}

/** What earlier commands have set up. A subshell works on a copy. */
export interface Scope {
  cwd: string;
  variables: Record<string, string>;
  functions: string[];
  /** The commands of each substitution so far. Copies of a scope share this list. */
  substitutions: SimpleCommand[][];
}

/** Stands for a value that only running the script would tell. */
export const UNKNOWN = "$_";
/** The output of a substitution is such a value, with its number in `Scope.substitutions`. */
export const SUBSTITUTED = /\$_(\d+)_/g;
const CASE_LABEL = /(?:\s|#.*\n)*(?!esac\b)\(?[^\s();|][^\n();]*\)/y;

type Visit = (command: SimpleCommand, scope: Scope) => void;

/** Visit each simple command in order, those in subshells and substitutions included. */
export function scanShell(text: string, scope: Scope, visit: Visit): void {
  const scanner = new ShellScanner(text, visit);
  while (!scanner.done) scanner.commands(scope);
}

class ShellScanner {
  private at = 0;
  private visited: SimpleCommand[] = [];

  constructor(
    private text: string,
    private visit: Visit,
  ) {}

  get done(): boolean {
    return this.at >= this.text.length;
  }

  /** Scan up to the end, or past the next unmatched ")". */
  commands(scope: Scope): void {
    let command: SimpleCommand = { words: [], readsFrom: [], writesTo: [] };
    const finish = (piped = false) => {
      this.visit(command, scope);
      this.visited.push(command);
      command = { words: [], readsFrom: [], writesTo: [], pipedFrom: piped ? command : undefined };
    };
    while (!this.done && !this.take(/\)/y)) {
      if (this.take(/[ \t\r]+|\\\n|#.*|\(\([^()]*\)\)|\d*[<>]&[\d-]+/y)) continue;
      if (this.take(/\[\[ (?:(?!\$\(|`).)*? \]\]/y)) continue; // In a test, `>` and `|` only compare.
      const redirection = this.take(/\d*(<<<|<<-?|&>>?|>[>|&]?|<>?)(?!\()[ \t]*/y)?.[1];
      if (redirection) this.redirect(redirection, command, scope);
      else if (this.take(/;;&?/y) || (command.words.at(-2) === "case" && this.take(/in\s/y))) {
        finish();
        this.take(CASE_LABEL);
      } else if (this.take(/&&|\|\||[;&\n]/y)) finish();
      else if (this.take(/\|&?\s*/y)) finish(true);
      else if (this.take(/\(\s*\)/y) || (command.words[0] === "function" && command.words[1])) {
        scope.functions = [...scope.functions, ...command.words.splice(0)];
      } else if (this.take(/(?<==)\([^()`]*\)/y))
        continue; // An array's items are not a command.
      else if (this.take(/\(/y)) this.commands({ ...scope });
      else if (this.take(/[<>]\(/y)) command.words.push(this.substitution(scope));
      else command.words.push(this.word(scope));
    }
    finish();
  }

  private redirect(operator: string, command: SimpleCommand, scope: Scope): void {
    const start = this.at;
    const target = this.word(scope);
    if (operator === "<<<") command.stdin = target;
    else if (operator.startsWith("<<")) {
      const body = this.cutHereDocument(target);
      const quoted = /['"\\]/.test(this.text.slice(start, this.at));
      command.stdin = quoted ? body : new ShellScanner(body, this.visit).interpolate(scope);
    } else if (target) (operator === "<" ? command.readsFrom : command.writesTo).push(target);
  }

  /** Take the body out of the text ahead, so that it is not mistaken for commands. */
  private cutHereDocument(delimiter: string): string {
    const [line = "", ...rest] = this.text.slice(this.at).split(/(?<!\\)\n/);
    const end = rest.findIndex(candidate => candidate.trim() === delimiter);
    if (end < 0) return "";
    this.text = this.text.slice(0, this.at) + [line, ...rest.slice(end + 1)].join("\n");
    return rest.slice(0, end).join("\n");
  }

  private word(scope: Scope): string {
    let word = this.take(/~(?=[/\s;&|)]|$)/y) ? (scope.variables.HOME ?? "~") : "";
    while (!this.done && !/[ \t\r\n;&|()<>]/.test(this.text.charAt(this.at))) {
      const quoted = this.take(/'([^']*)'?|\$'((?:\\.|[^'\\])*)'?/sy);
      if (quoted) word += quoted[1] ?? quoted[2];
      else if (this.take(/"/y)) word += this.interpolate(scope, '"');
      else if (this.take(/\\\n/y)) continue;
      else word += this.take(/\\(.)/y)?.[1] ?? this.expansion(scope) ?? this.text[this.at++] ?? "";
    }
    return word;
  }

  /** Text in which only expansions are special, up to `closer`. */
  private interpolate(scope: Scope, closer?: string): string {
    let text = "";
    while (!this.done && this.text[this.at] !== closer) {
      text += this.take(/\\([$`"\\])/y)?.[1] ?? this.expansion(scope) ?? this.text[this.at++];
    }
    this.at++;
    return text;
  }

  /** The value of the `$` or backtick form here, if there is one. */
  private expansion(scope: Scope): string | undefined {
    if (this.take(/\$\(pwd\)|`pwd`|\$PWD\b|\$\{PWD\}/y)) return scope.cwd;
    if (this.take(/\$\(\([^()]*\)\)/y)) return UNKNOWN;
    const start = this.at;
    const known = (unknown: string) => gitFolder(this.text.slice(start, this.at), scope.cwd) ?? unknown;
    if (this.take(/\$\(/y)) return known(this.substitution(scope));
    const backticks = this.take(/`((?:\\.|[^`\\])*)`/sy)?.[1];
    if (backticks !== undefined) return known(new ShellScanner(backticks, this.visit).substitution(scope, true));
    const variable = this.take(/\$(\w+)|\$\{(\w+)(?::?-([^}$`]*)|:?\?[^}$`]*|%\/)?\}/y);
    if (!variable) return undefined;
    const value = scope.variables[variable[1] ?? variable[2] ?? ""];
    return typeof value === "string" ? value || (variable[3] ?? "") : variable[3] || variable[0];
  }

  private substitution(scope: Scope, toTheEnd = false): string {
    const inner = { ...scope };
    const first = this.visited.length;
    do this.commands(inner);
    while (toTheEnd && !this.done);
    const number = scope.substitutions.push(this.visited.slice(first)) - 1;
    return `${UNKNOWN}${number}_`;
  }

  private take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.at;
    const match = sticky.exec(this.text);
    if (match) this.at = sticky.lastIndex;
    return match;
  }
}

/** The output of a substitution that asks git for the repository's top, or for its `.git`. */
function gitFolder(substitution: string, cwd: string): string | undefined {
  const asks = /^(?:\$\(|`) *git rev-parse --(show-toplevel|(?:absolute-)?git-(?:common-)?dir) *[)`]$/;
  const option = asks.exec(substitution)?.[1];
  const top = option && repositoryTop(cwd);
  return top && (option === "show-toplevel" ? top : path.join(top, ".git"));
}
