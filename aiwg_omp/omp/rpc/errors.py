"""The ways in which a headless OMP fails."""

import re

from aiwg_omp.errors import AiwgError


class OmpError(AiwgError):
    """`stderr` is the end of what OMP wrote there. It is unfiltered, so it is not in `message`."""

    def __init__(self, message: str, hint: str, stderr: str = "") -> None:
        super().__init__(message, hint)
        self.stderr = stderr

    @property
    def likely_cause(self) -> str:
        """One line of `stderr`."""
        lines = [line.strip() for line in self.stderr.splitlines() if line.strip()]
        causes = [line for line in lines if re.search(r"(?i)^\w*error\b|not found", line)]
        return (causes or lines or [""])[-1]


class OmpMissing(OmpError):
    """There is no OMP to start."""


class OmpTimeout(OmpError):
    """OMP did not get ready, or answer a command, in time."""


class OmpExited(OmpError):
    """OMP ended, or closed its output, between frames."""


class BadFrame(OmpError):
    """The stream cannot be trusted any further."""


class MalformedFrame(BadFrame):
    """A line that is not a JSON object with a `type`."""


class OversizedFrame(BadFrame):
    """A line beyond the limit that OMP announced."""


class CutOffFrame(BadFrame):
    """The output ended inside a line."""


class CommandRefused(OmpError):
    """OMP answered a command with an error. Only this failure leaves it running."""
