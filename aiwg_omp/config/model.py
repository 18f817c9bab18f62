"""The choices that a deployment remembers in `aiwg.yml`, as one typed model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from aiwg_omp.errors import AiwgError

CLAUDE_SETTINGS = ".claude/settings.json"
LOCAL_CLAUDE_SETTINGS = ".claude/settings.local.json"
CONFIG_FILE = "aiwg.yml"
FORMAT_VERSION = 1

STARTER = "starter"
AIWG_ROOT = "$AIWG_ROOT"
LOCAL = ".aiwg"  # the project's own bundles
OWN = "."  # the project's own files for other tools, such as `.claude/`

_CURLY_QUOTES = frozenset("\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb")


def without_curly_quotes(text: str, where: str) -> str:
    """Editors and chat programs put these in. To YAML and the shell they are part of the text."""
    if not _CURLY_QUOTES.isdisjoint(text):
        raise AiwgError(f"{where}: {text} has curly quotes", 'type straight ones (") instead')
    return text


Word = Annotated[str, without_curly_quotes]  # a name or a pattern


class SourceChoice(NamedTuple):
    source: str  # a path, a git URL or one of the names above
    ref: Word = ""
    commit: str = ""
    pin_check: str = ""  # shows whether `ref` was edited after `commit` was pinned
    path: str = ""  # the folder of a git repository that is the source
    entry: Mapping[str, Any] = {}  # what a marketplace says of this plugin, which it does not host
    bundles: tuple[Word, ...] = ()
    without: tuple[Word, ...] = ()  # removed bundles that would otherwise come along
    only: tuple[Word, ...] = ()
    # `auto` lists them while that is cheap, else hides them. Empty means that only `copyAll` does.
    skills: Literal["", "auto", "listed", "hidden", "none"] = ""
    # The bundles that have consent. `true` is read as `*`, which the next run spells out.
    allow_extensions: tuple[Word, ...] = ()
    allow_hooks: tuple[Word, ...] = ()
    allow_mcp: tuple[Word, ...] = ()


def location_of(choice: SourceChoice) -> str:
    """The text that tells this source from every other: the path, or `URL[//folder][#plugin]`."""
    location = choice.source
    if choice.path:
        location += f"//{folder_of(choice)}"
    if choice.entry:  # one folder can be several of a marketplace's plugins
        location += f"#{choice.entry.get('name')}"
    return location


def folder_of(choice: SourceChoice) -> str:
    """`path` as git spells it, however it was typed."""
    parts = choice.path.replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


class PolicyChoice(NamedTuple):
    mode: Literal["", "guard", "none"] = ""
    # Patterns by tool. The bridge checks them, since it knows what the guard can match.
    always_deny: Any = None
    always_confirm: Any = None


class Config(NamedTuple):
    sources: tuple[SourceChoice, ...] = ()
    copy_all: bool = False
    utils: bool = True
    exclude: tuple[Word, ...] = ()
    prefer: tuple[Word, ...] = ()
    on_collision: Literal["fail", "prefix"] = "fail"
    plain_names: Mapping[str, str] = {}  # `kind/name` to the bundle that keeps the name
    root_context: str = ""  # a file to import, "auto" or "none"; empty until there is a block
    models_config: Mapping[str, Any] = {}
    policy: PolicyChoice = PolicyChoice()
    overrides: Mapping[str, Any] = {}  # header keys by pattern; `override_values.py` checks them

    @property
    def has_own_source(self) -> bool:
        return any(choice.source == OWN for choice in self.sources)

    @property
    def guarded(self) -> bool:
        """Whoever wrote patterns and no mode wants them enforced."""
        mode, *patterns = self.policy
        return mode == "guard" or (not mode and any(patterns))
