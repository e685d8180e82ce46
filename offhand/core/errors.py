"""Expected failures. Each message says what happened and what to do next."""

from collections.abc import Iterable

from offhand.core.status import Status

TYPE_CHECKING = False  # The hooks import this file, and have no time for `typing` or a dataclass.
if TYPE_CHECKING:
    from offhand.core.finding import Finding


class DelegateError(Exception):
    """A failure that an entry point shows as it is, after its status."""

    status = Status.FAIL


class Unavailable(DelegateError):
    """This worker cannot do the work now, but the next one may."""

    def __init__(self, message: str, cooldown: float = 0, whole_provider: bool = False) -> None:
        super().__init__(message)
        self.cooldown = cooldown
        self.whole_provider = whole_provider


class Rejected(DelegateError):
    """A check found faults in a worker's work."""

    def __init__(self, findings: "Iterable[Finding]") -> None:
        self.findings = list(findings)
        super().__init__("; ".join(map(str, self.findings)))


class TimedOut(DelegateError):
    status = Status.TIMEOUT


class OverBudget(DelegateError):
    """Going on would pass a cost cap."""

    status = Status.BUDGET


class Conflict(DelegateError):
    """A file is no longer what was read."""

    status = Status.CONFLICT


class Blocked(DelegateError):
    """The work is kept, and only the caller can say how it goes on."""

    status = Status.BLOCKED


class NothingChanged(DelegateError):
    """A worker left the files as they were. The message is its reply, which may be all that was asked for."""


class Stopped(DelegateError):
    status = Status.STOPPED


class NeedsConsent(DelegateError):
    status = Status.CONSENT


def not_installed(error: ModuleNotFoundError) -> DelegateError:
    """Build the error for a missing library."""
    # Libraries load on first use, so this is where a clone that was updated and not set up again shows.
    return DelegateError(f"offhand needs `{error.name}`, which is not installed. Run `bash setup.sh` in its clone.")
