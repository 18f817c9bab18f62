"""The types that a search knows."""

from aiwg_omp.omp.kinds import KIND_WORDS, KINDS

RESOURCE_KINDS = tuple(name for name, kind in KINDS.items() if not kind.is_code)
# AIWG's materials are searched and shown, and never deployed. The plural names their folder.
MATERIAL_KINDS = ("template", "flow", "behavior")
TYPES = (*RESOURCE_KINDS, *MATERIAL_KINDS)
# Each word that people may type for a type, with the type's name.
TYPE_WORDS = KIND_WORDS | {word: kind for kind in MATERIAL_KINDS for word in (kind, f"{kind}s")}
