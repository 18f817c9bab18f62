// Print, as one JSON object, the lists of the installed OMP that aiwg keeps a copy of.
//
//   bun omp_lists.ts <node_modules dir>
import { resolve } from "node:path";

const source = resolve(process.argv[2], "@oh-my-pi/pi-coding-agent/src");
const omp = (file: string) => import(`${source}/${file}.ts`);
const textOf = (file: string) => Bun.file(`${source}/${file}.ts`).text();
const quoted = (text: string) => [...text.matchAll(/"([^"]+)"/g)].map(match => match[1]);
const between = (text: string, start: string, end: string) => text.split(start)[1].split(end)[0];

await omp("sdk"); // OMP installs an import hook that breaks a piecemeal load of its modules.

/** The keys that `read` asks of its argument. */
function keysAsked(read: (header: object) => unknown): string[] {
  const asked = new Set<string>();
  const values: Record<string, string> = { name: "a", description: "a" };
  read(new Proxy({}, { get: (_, key: string) => (asked.add(key), values[key]) }));
  return [...asked];
}

/** The fields of an interface. */
async function fieldsOf(file: string, name: string): Promise<string[]> {
  const body = between(await textOf(file), `interface ${name} {`, "\n}");
  return [...body.matchAll(/^\t(\w+)\??:/gm)].map(match => match[1]);
}

const tools = await omp("tools/builtin-names");
const { BUILTIN_SLASH_COMMAND_RESERVED_NAMES } = await omp("slash-commands/builtin-registry");
const { loadCustomCommands } = await omp("extensibility/custom-commands/loader");
const { loadSlashCommands } = await omp("extensibility/slash-commands");
const mcpConfig = await textOf("mcp/config");
const mcpLoader = between(await textOf("discovery/builtin"), "async function loadMCPServers", "\n}");

const lists = {
  tools: [...tools.BUILTIN_TOOL_NAMES, ...tools.HIDDEN_TOOL_NAMES],
  commands: [
    // `force:` is the start of a longer command, and no name for a prompt.
    ...[...BUILTIN_SLASH_COMMAND_RESERVED_NAMES].filter(name => !name.endsWith(":")),
    ...(await loadCustomCommands({})).commands.map((each: any) => each.command.name),
    ...(await loadSlashCommands({})).map((each: any) => each.name),
  ],
  agents: (await omp("task/agents")).loadBundledAgents().map((agent: any) => agent.name),
  roles: (await omp("config/model-roles")).MODEL_ROLE_IDS,
  agentKeys: keysAsked((await omp("discovery/helpers")).parseAgentFields),
  ruleKeys: await fieldsOf("capability/rule", "RuleFrontmatter"),
  skillKeys: await fieldsOf("capability/skill", "SkillFrontmatter"),
  serverKeys: [...mcpLoader.matchAll(/serverConfig\.(\w+)/g)].map(match => match[1]),
  browserNames: quoted(between(mcpConfig, "const BROWSER_MCP_NAMES", "])")),
  browserSigns: ["BROWSER_MCP_PKG_PATTERN", "BROWSER_MCP_URL_PATTERN"].flatMap(name => {
    const line = between(mcpConfig, `const ${name} =`, "/i;").split("\n").at(-1) ?? "";
    return line.replace(/^\s*\/(\(\?:)?|\)$|\\/g, "").split("|");
  }),
};
process.stdout.write(JSON.stringify(lists), () => process.exit(0));
