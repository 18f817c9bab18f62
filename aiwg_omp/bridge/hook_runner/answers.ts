// What a hook's exit code and output mean.
import { type Input, strings } from "../calls/inputs.ts";
import type { Exit } from "./process.ts";
import type { Hook } from "./setup.ts";

export interface Answer {
  /** Each of these three holds its reason. */
  block?: string;
  ask?: string;
  endRun?: string;
  /** For the model. */
  context?: string;
  /** For the user. */
  notice?: string;
  failure?: string;
  updatedInput?: Input;
  updatedOutput?: unknown;
}

export function answerOf(hook: Hook, exit: Exit): Answer {
  const name = `The ${hook.event} hook of ${hook.bundle}`;
  const stdout = exit.stdout.trim();
  const stderr = exit.stderr.trim();
  const json = exit.code === null ? undefined : jsonObject(stdout);
  const answer = json ? jsonAnswer(json, name) : {};

  let fault = exit.fault;
  if (exit.code === 2) answer.block = stderr || answer.block || `${name} blocked this.`;
  else if (!json && exit.code !== 0) fault ??= `failed with exit code ${exit.code}`;
  else if (!json && /^(SessionStart|UserPromptSubmit)$/.test(hook.event)) answer.context = stdout;
  else if (!json && stdout.startsWith("{")) fault ??= "printed JSON that cannot be read";
  if (!fault) return answer;

  answer.failure = `${name} ${fault}${stderr ? `: ${stderr.slice(-500)}` : "."}`;
  // The agent has this tool only because the hook guards it.
  if (hook.agent && hook.event === "PreToolUse") answer.block ??= answer.failure;
  return answer;
}

function jsonObject(text: string): Input | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function jsonAnswer(json: Input, name: string): Answer {
  const specific: Input = { ...(json.hookSpecificOutput as Input | undefined) };
  const firstText = (...values: unknown[]) => strings(values).find(Boolean);
  const decision = String(specific.permissionDecision ?? json.decision);
  const reason = firstText(specific.permissionDecisionReason, json.reason, json.systemMessage);
  const { updatedInput } = specific;
  return {
    block: /^(deny|block)$/.test(decision) ? (reason ?? `${name} blocked this.`) : undefined,
    ask: /^(ask|defer)$/.test(decision) ? (reason ?? `${name} asks for a confirmation.`) : undefined,
    endRun: json.continue === false ? (firstText(json.stopReason) ?? `${name} ended the run.`) : undefined,
    context: firstText(specific.additionalContext),
    notice: firstText(json.systemMessage),
    updatedInput: updatedInput && typeof updatedInput === "object" ? { ...updatedInput } : undefined,
    updatedOutput: specific.updatedToolOutput ?? specific.updatedMCPToolOutput,
  };
}

/** The texts that several answers give under these keys, each once. Empty if there is none. */
export function joined(answers: Answer[], ...keys: ("block" | "ask" | "endRun" | "context" | "notice")[]): string {
  return [...new Set(keys.flatMap(key => answers.map(answer => answer[key])))].filter(Boolean).join("\n\n");
}
