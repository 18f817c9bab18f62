"""Failures that the operator can act on."""


class AiwgError(Exception):
    """`message` names the path and the cause; `hint` is the next step; `details` join `--json`."""

    exit_code = 1

    def __init__(self, message: str, hint: str, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.details = details


class AmbiguousError(AiwgError):
    """A name fits several things, and guessing could pick the wrong one."""

    exit_code = 2


class WrongCommand(AiwgError):
    """Bad usage, where the hint can give the command that works."""

    exit_code = 2


def near_names(name: str, known: list[str]) -> str:
    """A hint that offers the names closest to a mistyped one."""
    names = sorted(set(known))
    from difflib import get_close_matches  # only a failure needs it

    close = get_close_matches(name.lower(), names) or [n for n in names if name.lower() in n][:3]
    if close:
        return f"did you mean {' or '.join(close)}?"
    return f"choose from {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}"


class Unreadable(Exception):
    """One resource is beyond recovery. The others still deploy."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)
        self.line = line


class ClashError(AiwgError):
    """Names would be deployed twice. `fixes` holds, by what they do, options that each end that."""

    def __init__(self, message: str, fixes: dict[str, list[str]]) -> None:
        options = " or ".join(" ".join(words) for words in list(fixes.values())[:2])
        super().__init__(message, f"nothing was written; run `aiwg deploy omp` with {options}")
        self.fixes = fixes


class NotDeployed(AiwgError):
    pass
