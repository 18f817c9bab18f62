"""Names that OMP has taken, in the versions that we test."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TARGET_VERSION = "18.1.10"
TESTED_VERSIONS = ("18.1.16", "19.9.4")

# Only OMP 18 has `hub`. `find`, `wait`, `gitlab` and `video_read` came later.
TOOLS = _words(
    "read bash edit write grep glob web_search task todo ask eval hub ast_grep ast_edit debug "
    "github gitlab lsp checkpoint rewind context_notes new_context security_scan memory_edit "
    "retain recall reflect learn manage_skill yield goal think find wait video_read"
)
# Tools that OMP adds when a setting turns them on. An agent's tool list cannot ask for them.
OPTIONAL_TOOLS = _words("browser computer generate_image tts")
TOOL_ALIASES = {"search": ("grep",), "exec": ("bash", "eval")}

RESERVED_AGENTS = _words("main sub")
BUNDLED_AGENTS = _words("scout reviewer security-reviewer task sonic")

COMMANDS = _words(
    "init review green add-dir advisor agents branch browser btw changelog cleanse clear collab "
    "compact computer context copy debug delete dirs drop dump exit export extended-context "
    "extensions fast force fork fresh git goal guided-goal handoff hotkeys hub jobs join leave "
    "live login logout loop marketplace mcp memory model models move new omfg open pause pin plan "
    "plan-review plugin plugins prewalk providers q queue quit reload-plugins remove-dir rename "
    "restart resume retry rewind security session settings setup shake share skillful ssh stats "
    "status switch tan todo tools trace tree usage vibe worktree wt aiwg-bridge-status "
    "annotate autoresearch cd commit dose effort forget-approvals local modelpreset perf precise "
    "ratchet record refresh reload sampling schedule secrets skills slow subagents text-tools "
    "ultrafast unpin"
)

# OMP reads one context file per folder: `.omp/AGENTS.md`, else the first of these. Each is
# given with the discovery provider that finds it.
CONTEXT_FILES = {
    ".claude/CLAUDE.md": "claude",
    ".agent/AGENTS.md": "agents",
    ".agents/AGENTS.md": "agents",
    ".gemini/GEMINI.md": "gemini",
    ".github/copilot-instructions.md": "github",
    "AGENTS.md": "agents-md",
    "CLAUDE.md": "claude-md",
}
ONLY_OMP_18_READS = (".gemini/GEMINI.md", ".github/copilot-instructions.md")
