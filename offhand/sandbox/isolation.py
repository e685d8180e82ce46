"""Which program confines commands on this machine, and how to mend it."""

import sys
from enum import StrEnum

from offhand.core import executables
from offhand.core.config import Settings, config_file
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.sandbox import toolchains

_NAMESPACES = "--unshare-all --die-with-parent --new-session --cap-drop ALL --dev /dev --proc /proc --tmpfs /tmp"
_STOPPED_BY_APPARMOR = ("setting up uid map", "RTM_NEWADDR")
_APPARMOR_FIX = """On Ubuntu 24.04 and later, AppArmor stops bubblewrap until it has a profile:
    sudo apt install apparmor-profiles apparmor-utils
    sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
    sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
"""


class Isolation(StrEnum):
    """The program that confines a command."""

    BUBBLEWRAP = "bwrap"
    SEATBELT = "sandbox-exec"
    NONE = "none"

    @staticmethod
    def chosen(settings: Settings) -> "Isolation":
        """Return this machine's isolation. Raise where a sandbox is wanted and none is installed."""
        if not settings.sandbox:
            return Isolation.NONE
        if sys.platform == "win32":
            raise _no_sandbox("Windows has none", "Run your agent and offhand in WSL2. ")
        isolation = Isolation.SEATBELT if sys.platform == "darwin" else Isolation.BUBBLEWRAP
        isolation.program()
        return isolation

    def program(self) -> str:
        """Return the program's full path, or raise."""
        # A bare name would not do: the command's own PATH starts with the project's folders.
        path = executables.find(self)
        if not path:
            fix = "Install bubblewrap (`sudo apt install bubblewrap`). " if self is Isolation.BUBBLEWRAP else ""
            raise _no_sandbox(f"{self} is not installed", fix)
        return path

    def refused(self, complaint: str) -> DelegateError:
        fix = _APPARMOR_FIX if any(sign in complaint for sign in _STOPPED_BY_APPARMOR) else ""
        return _no_sandbox(brief(complaint, 200), fix)


def is_installed(settings: Settings) -> bool:
    try:
        Isolation.chosen(settings)
    except DelegateError:
        return False
    return True


def bubblewrap_with_system() -> list[str]:
    command = [Isolation.BUBBLEWRAP.program(), *_NAMESPACES.split()]
    for path in toolchains.system_folders():
        command += ["--ro-bind-try", path, path]
    return command


def _no_sandbox(cause: str, fix: str) -> DelegateError:
    return DelegateError(
        f"No sandbox works here ({cause}), so `implement` runs nothing. {fix}"
        f"A person can opt out with `sandbox = false` in {config_file()}."
    )
