// PreToolUse, PostToolUse and PostToolUseFailure.
import * as os from "node:os";
import type * as Omp from "@oh-my-pi/pi-coding-agent";
import type { ExtensionAPI, ExtensionContext, ToolResultEvent } from "@oh-my-pi/pi-coding-agent";
import { type Input, strings } from "../calls/inputs.ts";
import { type Answer, joined } from "./answers.ts";
import { type ClaudeCall, claudeCalls, completed } from "./claude-calls.ts";
import { meetsCondition } from "./matching.ts";
import type { HookRunner } from "./runner.ts";
import type { HookEvent } from "./setup.ts";
import { textOf } from "./transcript.ts";
import { waitingHandlers } from "./waiting.ts";

const TOOL_EVENTS: HookEvent[] = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];

interface Asked {
  calls: ClaudeCall[];
  answers: Answer[];
}

export function carryToolEvents(pi: ExtensionAPI, runner: HookRunner): void {
  if (!runner.has(...TOOL_EVENTS)) return;
  /** Kept from a call for its result, since an edit's old text is gone by then. */
  const underWay = new Map<string, { calls: ClaudeCall[]; context: string }>();
  const placeOf = (ctx: ExtensionContext) => ({ cwd: ctx.cwd, home: os.homedir() });

  function callsOf(tool: string, input: Input, ctx: ExtensionContext): ClaudeCall[] {
    const isWatched = ({ names }: ClaudeCall) =>
      TOOL_EVENTS.some(event => runner.matches(event, ctx, names).length > 0);
    const calls = claudeCalls(tool, input, placeOf(ctx), runner.setup);
    return calls.flatMap(call => (isWatched(call) ? completed(call, placeOf(ctx)) : [call]));
  }

  function runHooks(
    event: HookEvent,
    calls: ClaudeCall[],
    ctx: ExtensionContext,
    fieldsOf: (call: ClaudeCall) => Input,
  ) {
    const runs = calls.flatMap(call =>
      runner
        .matches(event, ctx, call.names)
        .filter(({ hook }) => meetsCondition(hook.condition, call, placeOf(ctx)))
        .map(({ hook, name }) => runner.run(hook, ctx, { tool_name: name, tool_input: call.input, ...fieldsOf(call) })),
    );
    return Promise.all(runs);
  }

  async function askHooks({ toolName, toolCallId, input }: Omp.ToolCallEvent, ctx: ExtensionContext): Promise<Asked> {
    const calls = callsOf(toolName, { ...input }, ctx);
    const isGuarded = ({ names }: ClaudeCall) =>
      runner.matches("PreToolUse", ctx, names).some(({ hook }) => hook.agent);
    if (calls.some(call => call.unreadable && isGuarded(call))) {
      const block = "A hook guards this agent's edits, and cannot read which file this one changes.";
      return { calls, answers: [{ block }] };
    }
    return { calls, answers: await runHooks("PreToolUse", calls, ctx, () => ({ tool_use_id: toolCallId })) };
  }

  async function obey({ calls, answers }: Asked, event: Omp.ToolCallEvent, ctx: ExtensionContext) {
    const { toolName, toolCallId, input } = event;
    const refusal = runner.endsRun(answers, ctx) || joined(answers, "block");
    if (refusal) return { block: true, reason: refusal };

    const isChanged = ({ updatedInput }: Answer) =>
      updatedInput && !calls.some(call => Bun.deepEquals(call.input, updatedInput));
    const updated = answers.findLast(isChanged)?.updatedInput;
    const rewritten = updated && calls.length === 1 ? calls[0]?.toOmp?.(updated) : undefined;
    if (updated && !rewritten) {
      return {
        block: true,
        reason: `A hook wants this input instead. Make the call again with it: ${JSON.stringify(updated)}`,
      };
    }
    const question = joined(answers, "ask");
    if (question && !ctx.hasUI)
      return { block: true, reason: `${question}\nNobody can be asked here, so the call is denied.` };
    if (
      question &&
      !(await ctx.ui.confirm(`Allow this ${toolName} call?`, `${JSON.stringify(rewritten ?? input)}\n\n${question}`))
    ) {
      return { block: true, reason: `${question}\nThe user declined the call.` };
    }
    if (rewritten) calls = callsOf(toolName, rewritten, ctx);
    underWay.set(`${toolName} ${toolCallId}`, { calls, context: joined(answers, "context") });
    return rewritten && { input: rewritten };
  }

  for (const handler of waitingHandlers(runner.setup, "PreToolUse", askHooks, obey)) pi.on("tool_call", handler);

  pi.on("tool_result", async (event, ctx) => {
    const key = `${event.toolName} ${event.toolCallId}`;
    const { calls = [], context = "" } = underWay.get(key) ?? {};
    underWay.delete(key);
    // On OMP 18, a command that fails is no error.
    const isError = event.isError || Boolean((event.details as Input | undefined)?.exitCode);
    const answers = await runHooks(isError ? "PostToolUseFailure" : "PostToolUse", calls, ctx, call => ({
      tool_use_id: event.toolCallId,
      ...(isError ? { error: textOf(event.content) } : { tool_response: responseOf(call, event) }),
    }));
    runner.endsRun(answers, ctx);

    const output = answers.findLast(answer => answer.updatedOutput !== undefined)?.updatedOutput;
    const notes = [context, runner.takeLateContext(), joined(answers, "block", "context")].filter(Boolean);
    if (output === undefined && notes.length === 0) return;
    const asBlock = (text: string) => ({ type: "text" as const, text });
    const content = output === undefined ? event.content : [asBlock(outputText(output))];
    return { content: [...content, ...notes.map(asBlock)], isError };
  });

  // A call that another extension blocks has no result.
  pi.on("agent_end", () => underWay.clear());
}

function responseOf({ names: [name], input }: ClaudeCall, { content }: ToolResultEvent): unknown {
  const text = textOf(content);
  if (name === "Bash") return { stdout: text, stderr: "", interrupted: false };
  if (name === "Write" || name === "Edit") return { filePath: input.file_path, success: true };
  if (name === "Read") return { type: "text", file: { filePath: input.file_path, content: text } };
  return name?.startsWith("mcp__") ? content : { content: text };
}

/** A hook gives its `updatedToolOutput` as text, or in the shape of `responseOf`. */
function outputText(output: unknown): string {
  const { stdout, stderr, file, content } = Object(output) as Input;
  const texts = strings([stdout, stderr, (file as Input | undefined)?.content]);
  if (texts.length > 0) return texts.filter(Boolean).join("\n");
  return textOf(content ?? output) || JSON.stringify(output);
}
