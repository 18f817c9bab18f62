// OMP drops the quotes from a prompt's arguments. At home, `$ARGUMENTS` keeps them, and shell lines count on that.
import * as fs from "node:fs";
import * as path from "node:path";
import type { ExtensionAPI } from "@oh-my-pi/pi-coding-agent";

const ALL_ARGUMENTS = "{{ARGUMENTS}}";
// An empty argument, which OMP drops. It shows that a line from the history already has our quotes.
const IS_QUOTED = "'' ";
/** How to quote a word, for OMP 19 and for 18. */
const QUOTINGS = [(word: string) => `'${word}'`, (word: string) => `'${word.replaceAll("'", `'"'"'`)}'`];

export function keepTypedQuotes(pi: ExtensionAPI): void {
  const argumentsOf = (line: string) =>
    pi.pi.expandPromptTemplate(`/a ${line}`, [{ name: "a", description: "", content: ALL_ARGUMENTS, source: "" }]);

  pi.on("input", ({ text }, ctx) => {
    const [, name, typed] = /^\/([\w.-]+) (.*["'].*)$/s.exec(text) ?? [];
    if (!name || !typed || typed.startsWith(IS_QUOTED)) return;
    if (!takesArgumentsWhole(name, [pi.pi.getAgentDir(), path.join(ctx.cwd, ".omp")])) return;

    const words = typed.split(/[ \t]+/).filter(Boolean);
    const quotesIn = (text: string) => text.replace(/[^"']/g, "");
    const keepsQuotes = (line: string) => quotesIn(argumentsOf(line)) === quotesIn(typed);
    if (keepsQuotes(typed)) return;
    const lines = QUOTINGS.map(quote => words.map(word => (quotesIn(word) ? quote(word) : word)).join(" "));
    const line = lines.find(keepsQuotes);
    return line ? { text: `/${name} ${IS_QUOTED}${line}` } : undefined;
  });

  pi.events.on("aiwg:as-typed", data => {
    const line = data as { text: string };
    const [, name, quoted] = /^\/([\w.-]+) '' (.*)$/s.exec(line.text) ?? [];
    if (quoted) line.text = `/${name} ${argumentsOf(quoted)}`;
  });
}

/** Whether aiwg deployed the prompt, and it has no `$1`, for which the quotes must join words. */
function takesArgumentsWhole(name: string, folders: string[]): boolean {
  const file = folders.map(folder => path.join(folder, "prompts", `${name}.md`)).find(each => fs.existsSync(each));
  const receipts = file && path.join(path.dirname(file), ".aiwg-manifest.json");
  if (!receipts || !fs.existsSync(receipts) || !fs.readFileSync(receipts, "utf8").includes(`"${name}.md"`)) return false;
  const body = fs.readFileSync(file, "utf8").replace(/^---.*?\n---/s, "");
  // aiwg writes only `{{ARGUMENTS}}` and numbers. The other forms are those of a prompt that was made for OMP.
  return !/\$(\d|@|ARGUMENTS)|\{[{%][^}]*\bargs?\b/.test(body);
}
