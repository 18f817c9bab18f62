"""Everything that a render depends on, besides the bytes of the source file."""

from typing import NamedTuple

from aiwg_omp.sources.dialects import CLAUDE, Dialect

# By lower-case role or model word, the model ids that the operator chose.
Models = tuple[tuple[str, tuple[str, ...]], ...]
# The form of a mention, the name or path as the text has it, and what OMP knows it by.
References = tuple[tuple[str, str, str], ...]
HeaderValue = str | bool | tuple[str, ...]


class Shortcut(NamedTuple):
    """What the prompt that starts a skill says."""

    skill_id: str
    deployed_name: str  # empty if the skill stays in its source
    description: str
    hint: str


class Job(NamedTuple):
    """The cache key of a render. A renderer that needs another input gets a field here."""

    kind: str = ""
    dialect: Dialect = CLAUDE
    path: str = ""  # of the file, in its source
    stem: str = ""
    name: str = ""  # as it is deployed
    renamed: bool = False  # another resource has its own name
    is_support: bool = False  # a skill's other file, in which only references change
    hidden: bool = False  # a skill that OMP is to leave out of its prompt
    root_folders: str = ""  # the end of the source's root, if that lies in `.claude`
    models: Models = ()
    references: References = ()
    scripts_folder: str = ""  # the copy among its plugin's files that a skill's scripts run from
    hooks_run: bool = False  # those in the agent's or the skill's own header
    servers: tuple[tuple[str, str], ...] = ()  # Claude's prefix of its tools, and its deployed name
    overrides: tuple[tuple[str, HeaderValue], ...] = ()  # the operator's, by OMP's header key
    core_part: str = ""  # of a rule with a digest: "digest", which is always on, or "full"
    shortcut: Shortcut | None = None

    def deployed_name(self, kind: str, typed: str) -> str:
        """What OMP calls the resource that this one names. An unknown name stays as it is."""
        for its_kind, its_spelling, deployed in self.references:
            if (its_kind, its_spelling) == (kind, typed):
                return deployed
        return typed
