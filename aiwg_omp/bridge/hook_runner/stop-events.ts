// Stop and SubagentStop: a hook can send the agent back to work.
import type * as Omp from "@oh-my-pi/pi-coding-agent";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { type Answer, joined } from "./answers.ts";
import type { HookRunner } from "./runner.ts";
import { claudeAgentNames } from "./setup.ts";
import { textOf, transcriptOf } from "./transcript.ts";
import { waitingHandlers } from "./waiting.ts";

/** Tells the hooks of both scopes that the next prompt is not the user's. */
export const STOP_CONTINUES = "aiwg:stop-continues";
const MOST_REPEATS = 8;

export function carryStopEvents(pi: ExtensionAPI, runner: HookRunner): void {
  if (!runner.has("Stop", "SubagentStop")) return;
  let rounds = 0;
  let repeats = 0;
  let lastDemand = "";

  /** Empty if the agent may stop. A loop ends when neither the hooks nor the agent do anything new. */
  function reasonToGoOn(answers: Answer[], ctx: ExtensionContext): string {
    const demand = joined(answers, "block", "context", "notice");
    repeats = demand === lastDemand ? repeats + 1 : 0;
    lastDemand = demand;
    let reason = joined(answers, "block", "context");
    const farewell = joined(answers, "endRun");
    if (farewell) {
      runner.tell(ctx, `AIWG hooks: the run was ended: ${farewell}`);
      reason = "";
    } else if (reason && repeats >= MOST_REPEATS) {
      runner.tell(
        ctx,
        `AIWG hooks: a hook asked for the same ${MOST_REPEATS} times with no effect, so the agent stops.`,
      );
      reason = "";
    }
    rounds = reason ? rounds + 1 : 0;
    if (!reason) lastDemand = "";
    return reason;
  }

  function askAtStop({ stop_hook_active, last_assistant_message: last, signal }: Omp.SessionStopEvent, ctx: ExtensionContext) {
    if (!stop_hook_active) rounds = 0;
    const fields = { stop_hook_active, last_assistant_message: last?.role === "assistant" ? textOf(last.content) : "" };
    return runner.runAll(runner.matches("Stop", ctx), ctx, fields, signal);
  }

  function answerStop(answers: Answer[], _: unknown, ctx: ExtensionContext) {
    const reason = reasonToGoOn(answers, ctx);
    if (!reason) return;
    if (rounds > MOST_REPEATS && pi.pi.VERSION.startsWith("18.")) {
      runner.tell(
        ctx,
        `AIWG hooks: this OMP ends a Stop hook's loop after ${MOST_REPEATS} rounds. OMP 19 goes on.`,
      );
      return;
    }
    pi.events.emit(STOP_CONTINUES, reason);
    return { decision: "block" as const, reason };
  }

  function askAtSubagentsEnd(result: unknown, ctx: ExtensionContext) {
    const agent = runner.agentOf(ctx);
    const matches = agent ? runner.matches("SubagentStop", ctx, claudeAgentNames(agent, runner.setup)) : [];
    if (matches.length === 0) return undefined;
    return runner.runAll(matches, ctx, {
      stop_hook_active: rounds > 0,
      last_assistant_message: typeof result === "string" ? result : JSON.stringify(result),
      agent_transcript_path: transcriptOf(ctx, runner.setup),
    });
  }

  /** A subagent that has the `yield` tool ends with it. On OMP 18, each has it. */
  function askAtYield({ toolName, input }: Omp.ToolCallEvent, ctx: ExtensionContext) {
    if (toolName !== "yield") return void (lastDemand = "");
    const { type, data, error } = input as Record<string, unknown>;
    // With a list as its type, a yield hands over one part of the result, and the agent goes on.
    return Array.isArray(type) ? undefined : askAtSubagentsEnd(data ?? error ?? "", ctx);
  }

  function answerYield(answers: Answer[] | undefined, _: unknown, ctx: ExtensionContext) {
    const reason = answers && reasonToGoOn(answers, ctx);
    return reason ? { block: true, reason } : undefined;
  }

  /** Any other ends with plain text. OMP waits for this event, and then looks for queued messages. */
  function askAtText({ message }: Omp.AssistantMessageRewriteEvent, ctx: ExtensionContext) {
    const goesOn = message.stopReason !== "stop" || message.content.some(block => block.type === "toolCall");
    if (goesOn || pi.getActiveTools().includes("yield") || ctx.getAsyncJobSnapshot()?.running.length) return;
    return askAtSubagentsEnd(textOf(message.content), ctx);
  }

  function answerText(answers: Answer[] | undefined, _: unknown, ctx: ExtensionContext): undefined {
    const content = answers && reasonToGoOn(answers, ctx);
    if (content) pi.sendMessage({ customType: "aiwg-hook-demand", content, display: false }, { deliverAs: "followUp" });
  }

  const { setup } = runner;
  for (const handler of waitingHandlers(setup, "Stop", askAtStop, answerStop)) pi.on("session_stop", handler);
  for (const handler of waitingHandlers(setup, "SubagentStop", askAtYield, answerYield)) pi.on("tool_call", handler);
  if (!runner.has("SubagentStop")) return;
  for (const handler of waitingHandlers(setup, "SubagentStop", askAtText, answerText)) pi.on("assistant_message", handler);
}
