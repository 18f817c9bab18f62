"""The kinds of code that a source can bring. Each needs a consent of its own."""

from typing import NamedTuple

from aiwg_omp.config.model import SourceChoice


class CodeKind(NamedTuple):
    name: str
    field: str  # of a SourceChoice and of a Request
    flag: str
    skipped: str  # the diagnostic that says that it lacks consent

    def allowed_in(self, choice: SourceChoice | None) -> tuple[str, ...]:
        return getattr(choice, self.field) if choice else ()

    def is_allowed(self, choice: SourceChoice | None, bundle: str) -> bool:
        """`bundle` may be an owner's name, which ends in the bundle's."""
        return not {"*", bundle.rpartition("/")[2]}.isdisjoint(self.allowed_in(choice))


HOOKS = CodeKind("hooks", "allow_hooks", "--allow-hooks", "hooks-skipped")
SERVERS = CodeKind("MCP servers", "allow_mcp", "--allow-mcp", "mcp-skipped")
EXTENSIONS = CodeKind("extensions", "allow_extensions", "--allow-extensions", "extension-skipped")
CODE_KINDS = (HOOKS, SERVERS, EXTENSIONS)
# Not code, and with no flag of its own, but a moved pin stops for it in the same way.
POWERS = CodeKind("powers", "", "", "")
