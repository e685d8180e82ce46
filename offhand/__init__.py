"""offhand hands a coding agent's chores to cheap models."""

TYPE_CHECKING = False  # The hooks import this file, and have no time for `typing` or pathlib.
if TYPE_CHECKING:
    from pathlib import Path

__version__ = "0.3.0"


def bundled(name: str) -> "Path":
    """Find a top-level file of the repository, which a wheel carries under `bundled/`."""
    from pathlib import Path

    package = Path(__file__).resolve().parent
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / name
