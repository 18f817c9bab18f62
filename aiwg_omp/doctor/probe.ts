// Loaded into the user's OMP by `aiwg doctor`. It writes down what OMP loads for a project, since
// no command of OMP lists prompts or extensions, or gives paths.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentSession, ExtensionAPI, PromptTemplate, ToolSession } from "@oh-my-pi/pi-coding-agent";

const NAME = "aiwg-doctor";

type Omp = ExtensionAPI["pi"];
interface Question {
  report: string; // the file for the answer
  project?: string; // if absent, this OMP was started in the project, and its session answers
  variables: Record<string, string>; // the operator's, which this OMP was started without
  settings: string[];
}

export default async function probe(pi: ExtensionAPI): Promise<void> {
  const question: Question = JSON.parse(process.env.AIWG_DOCTOR_QUESTION!);
  const answer = async (asked: Promise<object>) => {
    const report = await asked.catch(error => ({ error: String(error), inSettings: error instanceof BadSettings }));
    writeFileSync(question.report, JSON.stringify({ version: pi.pi.VERSION, ...report }));
  };
  if (question.project) {
    await answer(askLoaders(pi.pi, question.project, question));
    // Next, OMP would start a session and fetch its model catalog. It lets no extension call `exit`.
    process.kill(process.pid, "SIGKILL");
  }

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
    await answer(askSession(pi.pi, ctx.cwd));
    ctx.ui.notify(NAME, "info");
  });
}

class BadSettings extends Error {}

/** Each loader called here reads files, and imports none of them. */
async function askLoaders(omp: Omp, cwd: string, question: Question) {
  await enterProfile(question.variables);
  const settings = await omp.Settings.loadReadOnly({ cwd }).catch(error => {
    throw new BadSettings(error.message);
  });
  const read = await settingsReader(omp, settings);
  const { initializeWithSettings, loadCapability } = await internal("discovery");
  initializeWithSettings(settings);
  read.shareWithLoaders("commands");
  read.shareWithLoaders("skills");

  const agents = (await omp.discoverAgents(cwd)).agents;
  const disabledAgents = read.value("task.disabledAgents");
  const disabledExtensions = read.disabledExtensions;
  const { skills } = await omp.loadSkills({ ...read.group("skills"), disabledExtensions, cwd });
  const builtIn = (await internal("slash-commands/builtin-registry")).BUILTIN_SLASH_COMMAND_RESERVED_NAMES;
  const commands = (await loadCapability("slash-commands", { cwd })).items;
  const rules = await acceptedRules((await loadCapability("rules", { cwd })).items, read.group("ttsr"));
  const resources = {
    agent: agents
      .filter(agent => !disabledAgents.includes(agent.name))
      .map(agent => ({ name: agent.name, path: agent.filePath, limited: !!agent.tools })),
    prompt: promptsOf(omp, cwd, await omp.discoverPromptTemplates(cwd)),
    rule: rules,
    skill: skills.map(skill => ({ name: skill.name, path: skill.filePath })),
  };
  return {
    ...resources,
    brokenHeaders: await brokenHeaders(Object.values(resources).flatMap(entries => entries.map(each => each.path))),
    settings: Object.fromEntries(question.settings.map(key => [key, read.value(key)])),
    command: [...[...builtIn].map(name => ({ name })), ...commands.map(({ name, path }: any) => ({ name, path }))],
    extension: (await omp.discoverSessionExtensionPaths({}, cwd, settings)).map(path => ({ path })),
    context: (await omp.discoverContextFiles(cwd)).map(file => file.content).join("\n"),
    contextFiles: (await loadCapability("context-files", { cwd })).all.map((file: any) => file.path),
  };
}

async function askSession(omp: Omp, cwd: string) {
  // OMP 19 types this as a handle, since a subagent may run in another thread. The main one never does.
  const session = omp.AgentRegistry.global().get(omp.MAIN_AGENT_ID)!.session as AgentSession;
  // The tools share one object, which holds the rules and the context files of this session.
  const shared = session.agent.state.tools.map(tool => (tool as { session?: ToolSession }).session).find(Boolean)!;
  const running = session.extensionRunner!.getExtensionPaths();
  return {
    prompt: promptsOf(omp, cwd, session.promptTemplates),
    command: [
      ...session.slashCommands,
      ...session.customCommands.map(custom => custom.command),
      ...session.extensionRunner!.getRegisteredCommands(),
    ].map(({ name }) => ({ name })),
    rule: shared.activeRules!.map(({ name, path }) => ({ name, path })),
    skill: session.skills.map(skill => ({ name: skill.name, path: skill.filePath })),
    extension: session.preparedExtensions!.map(each => ({
      path: each.resolvedPath,
      error: running.includes(each.path) ? undefined : (each.error ?? ""),
    })),
    context: shared.contextFiles!.map(file => file.content).join("\n"),
  };
}

/** A module that OMP lets an extension import. What it exports differs from version to version. */
function internal(path: string, packageName = "pi-coding-agent"): Promise<any> {
  return import(["@oh-my-pi", packageName, path].filter(Boolean).join("/"));
}

/** This OMP started with an empty profile, so that it opened none of the operator's credentials. */
async function enterProfile(variables: Record<string, string>): Promise<void> {
  const { setProfile, setAgentDir, getConfigRootDir } = await internal("", "pi-utils");
  Object.assign(process.env, variables);
  const profile = variables.OMP_PROFILE ?? variables.PI_PROFILE;
  setAgentDir(variables.PI_CODING_AGENT_DIR || join(getConfigRootDir(), "agent"));
  setProfile(profile);
}

/** OMP 18 reads a setting by its key, and OMP 19 through a handle. */
async function settingsReader(omp: Omp, settings: any) {
  const registry = settings.get ? undefined : await internal("config/registry");
  const value = (key: string) => (registry ? registry.lookup(key).get(settings) : settings.get(key));
  const group = (name: string): Record<string, any> => {
    if (!registry) return settings.getGroup(name);
    const keys: string[] = registry.all().map((handle: any) => handle.id);
    const inside = keys.filter(key => key.startsWith(`${name}.`));
    return Object.fromEntries(inside.map(key => [key.slice(name.length + 1), value(key)]));
  };
  /** The loaders of other tools' folders look at this process's own settings. */
  const shareWithLoaders = (name: string) => {
    for (const [key, each] of Object.entries(group(name))) {
      if (registry) registry.lookup(`${name}.${key}`).override(omp.settings, each);
      else (omp.settings as any).override(`${name}.${key}`, each);
    }
  };
  const disabledExtensions: string[] = registry
    ? (await internal("extensibility/settings")).cfgDisabledExtensions.get(settings)
    : value("disabledExtensions");
  return { value, group, shareWithLoaders, disabledExtensions };
}

function promptsOf(omp: Omp, cwd: string, prompts: readonly PromptTemplate[]) {
  return prompts.map(prompt => {
    // OMP keeps no path, only a source such as "(project:subfolder)".
    const [level, ...folders] = prompt.source.slice(1, -1).split(":");
    const home = level === "user" ? omp.getAgentDir() : join(cwd, ".omp");
    const found = { name: prompt.name, path: join(home, "prompts", ...folders, `${prompt.name}.md`) };
    try {
      omp.expandPromptTemplate(`/${prompt.name}`, [prompt]);
      return found;
    } catch (error) {
      return { ...found, error: String(error) };
    }
  });
}

/** Those that some agent gets: always, on request, or when its output matches. */
async function acceptedRules(rules: any[], settings: object) {
  const triggers = new (await internal("export/ttsr")).TtsrManager(settings);
  const forAll = rules.map(rule => ({ ...rule, agents: undefined, for_some: !!rule.agents }));
  const buckets = (await internal("capability/rule-buckets")).bucketRules(forAll, triggers, settings);
  const accepted = [...buckets.alwaysApplyRules, ...buckets.rulebookRules, ...triggers.getRules()];
  return accepted.map(({ name, path, for_some }) => ({ name, path, for_some }));
}

/** The files whose YAML OMP can neither parse nor repair. It then keeps only one-line values. */
async function brokenHeaders(paths: (string | undefined)[]): Promise<string[]> {
  const { parseFrontmatter } = await internal("", "pi-utils");
  return paths.filter((path): path is string => {
    if (!path || !existsSync(path)) return false; // built in
    try {
      parseFrontmatter(readFileSync(path, "utf8"), { source: path, level: "fatal" });
      return false;
    } catch {
      return true;
    }
  });
}
