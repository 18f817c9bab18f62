"""What a walk has looked at. While all of it is unchanged, the walk's result still holds."""

import os
from typing import NamedTuple

from aiwg_omp.system.cache import Stamp, are_unchanged, file_stamp


class Seen(NamedTuple):
    stamps: dict[str, Stamp | None]
    targets: dict[str, str]  # where a path leads, which a stamp cannot tell; "" for nowhere
    is_at_rest: bool = False  # such as our own checkout of a commit, however new that is

    def stamp(self, location: str, status: os.stat_result) -> Stamp | None:
        self.stamps[location] = stamp = file_stamp(status, is_at_rest=self.is_at_rest)
        return stamp

    def follow(self, location: str) -> str:
        self.targets[location] = target = _target(location)
        return target

    def watch(self, location: str) -> None:
        """For a file that may be absent."""
        try:
            self.stamp(location, os.stat(location))
        except OSError:
            self.follow(location)

    def is_unchanged(self) -> bool:
        return are_unchanged(self.stamps) and all(
            _target(location) == target for location, target in self.targets.items()
        )


def _target(location: str) -> str:
    return os.path.realpath(location) if os.path.exists(location) else ""
