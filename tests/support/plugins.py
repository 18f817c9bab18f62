"""Small Claude Code plugins for tests."""

import json

EXTENSION = ".omp/extensions/aiwg-hooks.ts"
MCP = ".omp/mcp.json"
CHECK = '"${CLAUDE_PLUGIN_ROOT}/hooks/check.sh"'


def hooks_json(command=CHECK, event="PreToolUse", **handler):
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": command, **handler}]}
    return json.dumps({"hooks": {event: [group]}})


def plugin(name="kit", script="exit 0\n", **servers):
    """One command, one hook with its script, and these servers."""
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": name}),
        f"commands/{name}-go.md": "Go.\n",
        "hooks/hooks.json": hooks_json(f"sh {CHECK}"),
        "hooks/check.sh": script,
    }
    return files | ({".mcp.json": json.dumps({"mcpServers": servers})} if servers else {})


def servers_in(project):
    return json.loads(project.read(MCP))["mcpServers"] if project.has(MCP) else {}
