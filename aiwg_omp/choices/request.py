"""What one command asks for."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple


class Request(NamedTuple):
    """None and () leave a recorded choice as it is. The default is a plain refresh."""

    may_start: bool = False  # the command may make the first deployment here
    sources: Sequence[str] = ()
    path: str = ""  # a folder of the one source
    bundles: Sequence[str] = ()
    only: Sequence[str] = ()
    exclude: Sequence[str] = ()
    prefer: Sequence[str] = ()
    skills: Literal["auto", "listed", "hidden", "none"] | None = None
    copy_all: bool | None = None
    utils: bool | None = None
    on_collision: Literal["fail", "prefix"] | None = None
    models: Mapping[str, str] = {}
    policy: Literal["guard", "none"] | None = None
    allow_extensions: bool | None = None
    allow_hooks: bool | None = None
    allow_mcp: bool | None = None
    consents: Sequence[tuple[str, str, str]] = ()  # each yes at the terminal: source, field, bundle
    accept_code: bool = False  # the code that changes when a pin moves
    update: bool = False
    pins: Mapping[str, str] = {}  # by git source, the commit that it is to have
    fetch_plugins: bool = True  # those that a marketplace lists, and does not host
    remove: Sequence[str] = ()  # bundles or sources

    @property
    def is_refresh(self) -> bool:
        """It changes no choice."""
        return self._replace(accept_code=False) == Request()
