"""What OMP reads of an MCP server in `mcp.json`, and which servers it drops."""

from collections.abc import Mapping
from typing import Any

# Each with the type of its value.
SERVER_KEYS: Mapping[str, type] = {
    **dict.fromkeys(("type", "command", "cwd", "url", "requestIdFormat"), str),
    **dict.fromkeys(("env", "headers", "auth", "oauth"), dict),
    **dict.fromkeys(("args", "platforms"), list),
    **dict.fromkeys(("enabled", "instructions"), bool),
    "timeout": int,
}

BROWSER_SETTING = "browser.enabled"
BROWSER_NAMES = frozenset(
    {"puppeteer", "playwright", "browserbase", "browser-tools", "browser-use", "browser"}
)
BROWSER_PACKAGES = (
    *("@modelcontextprotocol/server-puppeteer", "@playwright/mcp", "puppeteer-mcp"),
    *("@browserbasehq/mcp-server-browserbase", "@agentdeskai/browser-tools-mcp", "pptr-mcp"),
    *("@agent-infra/mcp-server-browser", "playwright-mcp", "browser-use-mcp", "mcp-browser-use"),
)
BROWSER_HOSTS = ("browserbase.com", "browser-use.com")


def is_browser_server(name: str, entry: Mapping[str, Any]) -> bool:
    """OMP has a browser of its own, and drops these unless `BROWSER_SETTING` is false."""
    is_remote = entry.get("type") in ("http", "sse")
    text = str(entry.get("url") if is_remote else [entry.get("command"), entry.get("args")])
    signs = BROWSER_HOSTS if is_remote else BROWSER_PACKAGES
    return name.lower() in BROWSER_NAMES or any(sign in text.lower() for sign in signs)


# Other programs' keys that offer only some of a server's tools, or all but some. OMP has none.
_ONLY = ("includeTools", "enabledTools", "enabled_tools", "allowedTools", "tools")
TOOL_LIMITS = (*_ONLY, "disabledTools", "disabled_tools", "excludeTools")


def limits_tools(server: Mapping[str, Any], key: str) -> bool:
    return server.get(key) not in ((None, ["*"]) if key in _ONLY else (None, []))
