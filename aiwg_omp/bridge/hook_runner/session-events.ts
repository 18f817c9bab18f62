// SessionStart, UserPromptSubmit, PreCompact and SessionEnd. OMP fires their carriers in subagents too.
import type * as Omp from "@oh-my-pi/pi-coding-agent";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { entriesSinceClear } from "../calls/sessions.ts";
import { type Answer, joined } from "./answers.ts";
import { addPluginsToPath, exportsOf, updateBashVariables } from "./environment.ts";
import type { HookRunner } from "./runner.ts";
import { STOP_CONTINUES } from "./stop-events.ts";
import { scratchFile } from "./threads.ts";
import { textOf } from "./transcript.ts";
import { waitingHandlers } from "./waiting.ts";

const MESSAGE_TYPE = "aiwg-hook-context";

export function carrySessionEvents(pi: ExtensionAPI, runner: HookRunner): void {
  const isMain = (ctx: ExtensionContext) => runner.agentOf(ctx) === null;
  const asMessage = (content: string) => ({ customType: MESSAGE_TYPE, content, display: false });
  let startAnswers: Answer[] = [];
  let continuation: unknown;
  const unseenStartContext = (ctx: ExtensionContext) =>
    joined(
      startAnswers.filter(({ context }) => context && !modelStillSees(context, ctx)),
      "context",
    );

  /** Returns the variables for the bash tool. */
  async function start(source: string, ctx: ExtensionContext) {
    const variables = { CLAUDE_CODE_SESSION_ID: ctx.sessionManager.getSessionId() };
    const matches = runner.matches("SessionStart", ctx, [source]);
    const envFile = matches.length > 0 ? scratchFile(`${crypto.randomUUID()}.sh`) : undefined;
    const fields = { source, model: ctx.model?.id };
    startAnswers = await Promise.all(
      matches.map(({ hook }) => runner.run(hook, ctx, fields, { CLAUDE_ENV_FILE: envFile ?? "" })),
    );
    // Nothing can block the start of a session, so the reason is only shown.
    const complaint = joined(startAnswers, "block", "endRun");
    if (complaint) runner.tell(ctx, complaint);
    try {
      if (envFile) Object.assign(variables, await exportsOf(envFile, ctx.cwd));
    } catch (error) {
      runner.tell(ctx, `AIWG hooks: ${error}`);
    }
    Object.assign(process.env, variables);
    return variables;
  }

  async function end(reason: string, ctx: ExtensionContext) {
    if (isMain(ctx)) await runner.runAll(runner.matches("SessionEnd", ctx, [reason]), ctx, { reason });
  }

  addPluginsToPath(runner.setup);
  pi.on("session_start", async (_, ctx) => {
    if (!isMain(ctx)) return;
    const hasHistory = ctx.sessionManager.getBranch().some(entry => entry.type === "message");
    await start(hasHistory ? "resume" : "startup", ctx);
  });
  pi.on("session_before_switch", ({ reason }, ctx) =>
    end({ new: "clear", resume: "resume", fork: "other" }[reason], ctx),
  );
  pi.on("session_switch", async ({ reason }, ctx) => {
    if (isMain(ctx)) updateBashVariables(pi, await start(reason === "new" ? "clear" : reason, ctx));
  });
  pi.on("session_clear", async (_, ctx) => {
    await end("clear", ctx);
    if (isMain(ctx)) updateBashVariables(pi, await start("clear", ctx));
  });
  pi.on("session_branch", async (_, ctx) => {
    if (isMain(ctx)) updateBashVariables(pi, await start("fork", ctx));
  });
  pi.on("session_compact", async (_, ctx) => {
    if (!isMain(ctx)) return;
    const variables = await start("compact", ctx);
    // In the middle of a turn, no prompt follows that could carry the text.
    const context = ctx.isIdle() ? "" : unseenStartContext(ctx);
    if (context) pi.sendMessage(asMessage(context));
    updateBashVariables(pi, variables);
  });
  pi.on("session_shutdown", (_, ctx) => end("other", ctx));

  pi.events.on(STOP_CONTINUES, text => void (continuation = text));
  const asTyped = watchTyping(pi);

  function askAtPrompt({ prompt }: Omp.BeforeAgentStartEvent, ctx: ExtensionContext): Answer[] | Promise<Answer[]> {
    if (!isMain(ctx)) return [];
    const isFromUser = prompt !== continuation;
    continuation = undefined;
    return isFromUser ? runner.runAll(runner.matches("UserPromptSubmit", ctx), ctx, { prompt: asTyped(prompt) }) : [];
  }

  function answerPrompt(answers: Answer[], _: unknown, ctx: ExtensionContext) {
    if (!isMain(ctx)) return;
    const refusal = joined(answers, "block", "endRun");
    if (refusal) {
      ctx.abort();
      runner.tell(ctx, runner.setup.promptBlocked + refusal);
      return;
    }
    const context = [unseenStartContext(ctx), runner.takeLateContext(), joined(answers, "context")].filter(Boolean);
    return context.length > 0 ? { message: asMessage(context.join("\n\n")) } : undefined;
  }

  for (const handler of waitingHandlers(runner.setup, "UserPromptSubmit", askAtPrompt, answerPrompt)) {
    pi.on("before_agent_start", handler);
  }

  // A handler for this event turns off OMP's compaction in the background.
  if (runner.has("PreCompact")) carryPreCompact(pi, runner);
}

function carryPreCompact(pi: ExtensionAPI, runner: HookRunner): void {
  let trigger = "manual";
  pi.on("auto_compaction_start", () => void (trigger = "auto"));
  pi.on("auto_compaction_end", () => void (trigger = "manual"));

  function ask({ customInstructions, signal }: Omp.SessionBeforeCompactEvent, ctx: ExtensionContext) {
    const fields = { trigger, custom_instructions: customInstructions ?? "" };
    return runner.runAll(runner.matches("PreCompact", ctx, [trigger]), ctx, fields, signal);
  }

  function answer(answers: Answer[], _: unknown, ctx: ExtensionContext) {
    const refusal = joined(answers, "block", "endRun");
    if (!refusal) return;
    runner.tell(ctx, `AIWG hooks: the compaction was blocked: ${refusal}`);
    return { cancel: true };
  }

  for (const handler of waitingHandlers(runner.setup, "PreCompact", ask, answer)) pi.on("session_before_compact", handler);
}

/** Returns a function that gives, for a prompt that OMP has expanded, the `/command` that was typed. */
function watchTyping(pi: ExtensionAPI): (prompt: string) => string {
  let waiting: string[] = [];
  pi.on("input", ({ text }, ctx) => {
    const line = { text };
    pi.events.emit("aiwg:as-typed", line); // The bridge takes back the quotes that it added.
    // Whatever still waits while OMP is idle never became a prompt, as `/help` does not.
    waiting = [...(ctx.isIdle() ? [] : waiting), line.text];
  });
  return prompt => {
    const plain = waiting.filter(text => !text.startsWith("/") && prompt.includes(text.trim()));
    const command = plain.length > 0 ? undefined : waiting.find(text => text.startsWith("/"));
    waiting = waiting.filter(text => text !== command && !plain.includes(text));
    return command ?? prompt;
  };
}

/** Whether an earlier message of ours holds the text, and no compaction has taken it away. */
function modelStillSees(text: string, ctx: ExtensionContext): boolean {
  const entries = entriesSinceClear(ctx);
  const compaction = entries.findLast(entry => entry.type === "compaction");
  const first = entries.findIndex(
    ({ id }) => !compaction || id === compaction.firstKeptEntryId || id === compaction.id,
  );
  return entries
    .slice(first)
    .some(
      entry =>
        entry.type === "custom_message" && entry.customType === MESSAGE_TYPE && textOf(entry.content).includes(text),
    );
}
