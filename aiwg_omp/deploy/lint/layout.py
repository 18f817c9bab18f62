"""Find the place of a diagnostic about a bundle, or about a file that gave no resource."""

import os
import re

from aiwg_omp.deploy.lint.findings import Finding, file_at, line_at, text_of
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.extras import REASONS
from aiwg_omp.sources.model import Source

# Why a file may be left out because its author wanted that.
MEANT = (
    *(REASONS[key] for key in ("disabled", "draft", "mirror", "own-use")),
    "among templates or examples",
)
MANIFESTS = (".claude-plugin/plugin.json", "manifest.json", ".claude-plugin/marketplace.json")


def outside_resources(diagnostic: Diagnostic, source: Source) -> Finding:
    code, subject, detail = diagnostic
    # What a manifest does not list in `.claude/` and the like is for work on the library.
    is_own_use = subject.startswith(".") and detail.endswith(REASONS["unlisted"])
    if code == "left-out" and (is_own_use or detail.endswith(MEANT)):
        code = "set-aside"
    path = subject.removeprefix(f"{source.location.rstrip('/')}/")
    if os.path.lexists(os.path.join(source.root, path)) and code != "plugin-elsewhere":
        numbered = re.search(r"\bline (\d+)", detail)
        line = int(numbered[1]) if numbered else 1
        return Finding(path, line, code, re.sub(r"^line \d+: ", "", detail))
    for resource in (each for bundle in source.bundles for each in bundle.resources):
        if f"{resource.kind}/{resource.stem}" == subject:  # one that is not deployed
            return Finding(resource.file.path, 1, code, detail)
    return _in_a_manifest(diagnostic, source)


def _in_a_manifest(diagnostic: Diagnostic, source: Source) -> Finding:
    """The first of the bundle's manifests that has the text, else the bundle's folder."""
    code, subject, detail = diagnostic
    name = subject.removeprefix("bundle ")
    if server := re.fullmatch(r"server (.*) of (.*)", subject):
        name, detail = server[2], f"{server[1]}: {detail}"
    if listed := re.match(r"lists (.*), which", detail):
        code, detail = "missing-file", listed[1]
    root, paths = "", []
    for bundle in (each for each in source.bundles if each.name == name):
        root, paths = bundle.root, [path for path, *_ in (*bundle.hooks, *bundle.servers)]
    paths += [os.path.join(folder, file) for folder in (root, "") for file in MANIFESTS]
    # The detail starts with the event, the server or the entry that it is about.
    word = re.split(r"[,:] ", detail)[0] or name
    for file in (file_at(source, path) for path in paths):
        if os.path.isfile(file.location) and (index := (text := text_of(file)).find(word)) >= 0:
            return Finding(file.path, line_at(text, index), code, detail)
    return Finding(root or ".", 1, code, f"{subject}: {detail}" if detail else subject)
