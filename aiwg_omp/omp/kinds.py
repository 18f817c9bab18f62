"""The kinds of resource. A kind is a row here, and a file of its name in `render/`."""

from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    folder: str  # its folder in `.omp/` and in the profile
    transformation: str  # what receipts call it
    main_file: str = ".md"  # follows the resource's name in the path of its main file
    project_folder: str = ""  # in a project, if that is not `.omp/<folder>`
    other_words: tuple[str, ...] = ()  # what people also call it
    source_folder: str = ""  # in a plugin, if that is not `folder`
    patterns: tuple[str, ...] = ("*.md",)  # the main files that OMP finds below its folder
    has_subfolders: bool = False  # one resource can be a folder of files
    named_by_header: bool = False  # OMP goes by `name` in the header, not by the file's name
    is_code: bool = False  # it runs, so it needs consent; it has no header and is copied as it is


AGENT = Kind("agent", "agents", "omp-agents", named_by_header=True)
PROMPT = Kind(
    "prompt",
    "prompts",
    "omp-prompts",
    other_words=("command",),
    source_folder="commands",
    patterns=("**/*.md",),
)
RULE = Kind("rule", "rules", "omp-rules", patterns=("*.md", "*.mdc"))
SKILL = Kind(
    "skill",
    "skills",
    "omp-skill",
    main_file="/SKILL.md",
    project_folder=".agents/skills",
    patterns=("*/SKILL.md",),
    has_subfolders=True,
    named_by_header=True,
)
EXTENSION = Kind(
    "extension",
    "extensions",
    "omp-extension",
    main_file=".ts",
    patterns=("*.ts", "*.js", "*/index.ts", "*/index.js"),
    has_subfolders=True,
    is_code=True,
)

KINDS = {kind.name: kind for kind in (AGENT, PROMPT, RULE, SKILL, EXTENSION)}
# Each word that people may type for a kind, with the kind's name.
KIND_WORDS = {
    spelling: kind.name
    for kind in KINDS.values()
    for word in (kind.name, *kind.other_words)
    for spelling in (word, f"{word}s")
}
