"""All that reads what older releases, and AIWG's own `omp` provider, have stored."""


def is_inherited(source: str) -> bool:
    """Whether a receipt with this `source` is that provider's. Ours never have an absolute path.

    It may be a path of any system, since the receipt may come from a teammate's.
    """
    return source.startswith(("/", "\\")) or source[1:3] in (":/", ":\\")
