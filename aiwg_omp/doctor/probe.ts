// Loaded into the user's OMP by `aiwg doctor --live`. It writes down what the session has loaded,
// since RPC lists neither prompts nor extensions, and gives no paths.
import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@oh-my-pi/pi-coding-agent";

const NAME = "aiwg-doctor";

export default function probe(pi: ExtensionAPI): void {
  // OMP does not start without a model. This one has no address that could be called.
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  pi.registerProvider(NAME, {
    baseUrl: `${NAME}:none`,
    apiKey: "none",
    api: "openai-completions",
    models: [{ id: "none", name: "none", reasoning: false, input: ["text"], cost, contextWindow: 1e7, maxTokens: 1 }],
  });

  pi.on("session_start", async (_event, ctx) => {
    const report = await inspect(pi.pi, ctx.cwd).catch(error => ({ error: String(error) }));
    writeFileSync(process.env.AIWG_DOCTOR_REPORT!, JSON.stringify(report));
    ctx.ui.notify(NAME, "info");
  });
}

async function inspect(omp: ExtensionAPI["pi"], cwd: string) {
  const session = omp.AgentRegistry.global().get(omp.MAIN_AGENT_ID)!.session!;
  const { agents } = await omp.discoverAgents(cwd);
  const failure = (prompt: (typeof session.promptTemplates)[number]) => {
    try {
      omp.expandPromptTemplate(`/${prompt.name}`, [prompt]);
      return "";
    } catch (error) {
      return String(error);
    }
  };
  return {
    systemPrompt: session.systemPrompt.join("\n"),
    toolText: session.agent.state.tools.map(tool => tool.description).join("\n"),
    agents: agents.map(agent => ({ name: agent.name, path: agent.filePath ?? "", limited: !!agent.tools })),
    prompts: session.promptTemplates.map(each => ({ name: each.name, body: each.content, error: failure(each) })),
    commands: [
      ...session.slashCommands.map(command => command.name),
      ...session.customCommands.map(custom => custom.command.name),
      ...session.extensionRunner!.getRegisteredCommands().map(command => command.name),
    ],
    triggeredRules: session.ttsrManager?.getRules().map(rule => rule.name) ?? [],
    skills: session.skills.map(skill => ({ name: skill.name, path: skill.filePath })),
    extensions: session.extensionRunner!.getExtensionPaths(),
  };
}
