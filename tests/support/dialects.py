from aiwg_omp.sources import dialects


def dialect_named(name):
    return getattr(dialects, name.upper())
