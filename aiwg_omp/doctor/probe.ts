// Loaded into the user's OMP by `aiwg doctor --live`. It writes down what the session has loaded,
// since RPC lists neither prompts nor extensions, and gives no paths.
import { writeFileSync } from "node:fs";
import type { ExtensionAPI, ToolSession } from "@oh-my-pi/pi-coding-agent";

const NAME = "aiwg-doctor";

export default function probe(pi: ExtensionAPI): void {
  // OMP does not start without a model. A call to this one fails before anything is sent.
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  pi.registerProvider(NAME, {
    baseUrl: `${NAME}:none`,
    apiKey: "none",
    api: NAME,
    streamSimple() {
      throw new Error("the doctor calls no model");
    },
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
  // The tools share one object, which holds the rules and the context files of this session.
  const shared = session.agent.state.tools.map(tool => (tool as { session?: ToolSession }).session).find(Boolean)!;
  const running = session.extensionRunner!.getExtensionPaths();
  const failure = (prompt: (typeof session.promptTemplates)[number]) => {
    try {
      omp.expandPromptTemplate(`/${prompt.name}`, [prompt]);
      return "";
    } catch (error) {
      return String(error);
    }
  };
  return {
    context: shared.contextFiles!.map(file => file.content).join("\n"),
    agents: agents.map(agent => ({ name: agent.name, path: agent.filePath ?? "", limited: !!agent.tools })),
    prompts: session.promptTemplates.map(each => ({ name: each.name, body: each.content, error: failure(each) })),
    commands: [
      ...session.slashCommands.map(command => command.name),
      ...session.customCommands.map(custom => custom.command.name),
      ...session.extensionRunner!.getRegisteredCommands().map(command => command.name),
    ],
    rules: shared.activeRules!.map(rule => ({ name: rule.name, path: rule.path })),
    skills: session.skills.map(skill => ({ name: skill.name, path: skill.filePath })),
    extensions: running,
    failedExtensions: session
      .preparedExtensions!.filter(each => !running.includes(each.path))
      .map(each => ({ path: each.resolvedPath, error: each.error ?? "" })),
  };
}
