// Chooses the hooks of an event and runs them. OMP makes one runner for the session, and one for each subagent.
import * as fs from "node:fs";
import * as threads from "node:worker_threads";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Input } from "../calls/inputs.ts";
import { PROJECT_HOOKS, subagentOf } from "../calls/sessions.ts";
import { type Answer, answerOf, joined } from "./answers.ts";
import { commandLine, pluginVariables, type Variables } from "./environment.ts";
import { matchedName } from "./matching.ts";
import { type Exit, runProcess } from "./process.ts";
import { claudeAgentNames, type Hook, type HookEvent, type Setup } from "./setup.ts";
import { isLive, type Mark, MARK_ENTRY, marksOf, ranMark } from "./skills.ts";
import { channelNamed, leaveForWorkers, leftByMainThread, scratchFile } from "./threads.ts";
import { transcriptOf } from "./transcript.ts";
import { secondsFor } from "./waiting.ts";

export interface Match {
  hook: Hook;
  /** The name that its matcher selected. */
  name: string;
}

const LONGEST_TEXT = 10_000;

/** The subagents of the main thread share this module. They have no way of their own to reach the user. */
let mainContext: ExtensionContext | undefined;
/** Takes the notices of the other threads' subagents to the main session. */
let noticeChannel: threads.BroadcastChannel | undefined;

/** What a hook is told of the main session, also in a subagent. */
interface MainSession {
  session_id: string;
  transcript_path: string;
}

export class HookRunner {
  /** What background hooks have said, until it can be given to the model. */
  private lateAnswers: Answer[] = [];
  private agent: string | null | undefined;

  constructor(
    private pi: ExtensionAPI,
    readonly setup: Setup,
  ) {
    if (setup.scope === "project") pi.events.on(PROJECT_HOOKS, found => (found as Hook[]).push(...setup.hooks));
    pi.on("before_subagent_spawn", (_, ctx) => this.prepareForWorkers(ctx));
  }

  has(...events: HookEvent[]): boolean {
    return this.setup.hooks.some(hook => events.includes(hook.event));
  }

  /** The subagent's deployed name, or null in the main session. */
  agentOf(ctx: ExtensionContext): string | null {
    if (this.agent === undefined) this.agent = subagentOf(ctx);
    if (this.agent === null) mainContext = ctx;
    return this.agent;
  }

  /** `names` are what the matcher is tried on. An event without them has no matcher. */
  matches(event: HookEvent, ctx: ExtensionContext, names?: string[]): Match[] {
    // A plugin that is deployed in both scopes runs once.
    const ofProject: Hook[] = [];
    if (this.setup.scope === "user") this.pi.events.emit(PROJECT_HOOKS, ofProject);
    const isTwin = (hook: Hook) => ofProject.some(other => Bun.deepEquals(hook, { ...other, root: hook.root }));
    let marks: Mark[] | undefined;

    return this.setup.hooks.flatMap(hook => {
      if (hook.event !== event || (hook.agent && hook.agent !== this.agentOf(ctx)) || isTwin(hook)) return [];
      if (hook.skill && !isLive(hook, (marks ??= this.marks(ctx)))) return [];
      try {
        const name = names ? matchedName(hook.matcher, names) : "";
        return name === undefined ? [] : [{ hook, name }];
      } catch {
        this.tell(ctx, `AIWG hooks: the matcher ${hook.matcher} of ${hook.bundle} is not a regular expression.`);
        return hook.agent ? [{ hook, name: names?.[0] ?? "" }] : [];
      }
    });
  }

  runAll(matches: Match[], ctx: ExtensionContext, fields: Input, signal?: AbortSignal): Promise<Answer[]> {
    return Promise.all(matches.map(({ hook }) => this.run(hook, ctx, fields, {}, signal)));
  }

  /** Never rejects. `fields` are the event's own part of the hook's input. */
  async run(
    hook: Hook,
    ctx: ExtensionContext,
    fields: Input,
    variables: Variables = {},
    signal?: AbortSignal,
  ): Promise<Answer> {
    const answer = this.launch(hook, ctx, fields, variables, signal)
      .catch((error): Exit => ({ code: null, stdout: "", stderr: "", fault: `could not start: ${error}` }))
      .then(exit => {
        if (hook.once && exit.code === 0) this.pi.appendEntry(MARK_ENTRY, ranMark(hook));
        return this.reported(answerOf(hook, exit), ctx);
      });
    if (!hook.background) return answer;
    answer.then(late => this.lateAnswers.push(late));
    return {};
  }

  takeLateContext(): string {
    return joined(this.lateAnswers.splice(0), "context", "block");
  }

  /** Obeys `continue: false`. */
  endsRun(answers: Answer[], ctx: ExtensionContext): string {
    const reason = joined(answers, "endRun");
    if (reason) {
      this.tell(ctx, `AIWG hooks: the run was ended: ${reason}`);
      ctx.abort();
    }
    return reason;
  }

  tell(ctx: ExtensionContext, message: string, level: "info" | "warning" = "warning"): void {
    // A hook's text must not steer the terminal.
    const text = message.slice(0, LONGEST_TEXT).replace(/[^\P{Cc}\n\t]/gu, "");
    const main = ctx.hasUI ? ctx : mainContext;
    if (main?.hasUI) main.ui.notify(text, level);
    else if (threads.isMainThread) process.stderr.write(`${text}\n`);
    else (noticeChannel ??= channelNamed(this.sharedName)).postMessage([text, level]);
  }

  private get sharedName(): string {
    return `aiwg-${this.setup.scope}-hooks`;
  }

  private prepareForWorkers(ctx: ExtensionContext): void {
    if (this.agentOf(ctx)) return;
    leaveForWorkers(this.sharedName, this.mainSession(ctx));
    leaveForWorkers(MARK_ENTRY, marksOf(ctx));
    noticeChannel ??= channelNamed(this.sharedName);
    noticeChannel.onmessage = event => this.tell(ctx, ...(event.data as [string, "info" | "warning"]));
  }

  /** A skill that the main session uses holds for its subagents too. */
  private marks(ctx: ExtensionContext): Mark[] {
    if (!this.agentOf(ctx)) return marksOf(ctx);
    return [...marksOf(ctx), ...(mainContext ? marksOf(mainContext) : (leftByMainThread<Mark[]>(MARK_ENTRY) ?? []))];
  }

  private mainSession(ctx: ExtensionContext): MainSession {
    const main = mainContext ?? ctx;
    return (
      leftByMainThread(this.sharedName) ?? {
        session_id: main.sessionManager.getSessionId(),
        transcript_path: transcriptOf(main, this.setup),
      }
    );
  }

  private async launch(
    hook: Hook,
    ctx: ExtensionContext,
    fields: Input,
    more: Variables,
    signal?: AbortSignal,
  ): Promise<Exit> {
    const agent = this.agentOf(ctx);
    const input = {
      ...this.mainSession(ctx),
      cwd: ctx.cwd,
      permission_mode: "default",
      hook_event_name: hook.event,
      ...(agent && { agent_id: ctx.sessionManager.getSessionId(), agent_type: claudeAgentNames(agent, this.setup)[0] }),
      ...fields,
    };
    const variables = {
      ...pluginVariables(hook, this.setup, ctx.cwd),
      CLAUDE_CODE_SESSION_ID: input.session_id,
      ...more,
    };
    return runProcess({
      argv: commandLine(hook, variables),
      cwd: ctx.cwd,
      env: { ...process.env, ...variables },
      stdin: `${JSON.stringify(input)}\n`,
      seconds: secondsFor(hook, this.setup),
      signal,
    });
  }

  private reported(answer: Answer, ctx: ExtensionContext): Answer {
    if (answer.failure) this.tell(ctx, `AIWG hooks: ${answer.failure}`);
    if (answer.notice) this.tell(ctx, answer.notice, "info");
    return { ...answer, context: shortened(answer.context), block: shortened(answer.block) };
  }
}

/** As in Claude Code, a long text is moved to a file. */
function shortened(text: string | undefined): string | undefined {
  if (!text || text.length <= LONGEST_TEXT) return text;
  const start = text.slice(0, LONGEST_TEXT);
  try {
    const file = scratchFile(`${Bun.hash(text)}.txt`);
    fs.writeFileSync(file, text);
    return `${start}\n[Cut off. The whole text is in ${file}]`;
  } catch {
    return `${start}\n[Cut off]`;
  }
}
