"""Shell completion of bundle and resource names."""

import click


def complete_bundles(context: click.Context, _: object, typed: str) -> list[str]:
    return []


def complete_resources(context: click.Context, _: object, typed: str) -> list[str]:
    return []
