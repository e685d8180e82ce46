"""Turn back, once, a whole read of a long file, or a rerun of a check that has just been proved."""

import re
from pathlib import Path

from offhand.core.names import TOKEN_BYTES
from offhand.hooks import load_libraries
from offhand.hooks.event import Event, turned_back
from offhand.hooks.memory import is_first_time
from offhand.implement.proved import Proved, recent_proofs
from offhand.project import consent
from offhand.project.checkouts import checkout_of

LONG_FILE_BYTES = 50_000
NOT_READ_AS_TEXT = (".pdf", ".ipynb", ".png", ".jpg", ".jpeg", ".gif", ".webp")
PROOF_LASTS_SECONDS = 30 * 60
# What agents put around a command without changing what it checks.
_WRAPPED = r"""(?s)(?:cd (?P<folder>"[^"]*"|'[^']*'|\S+) && )?(?P<check>.*?)(?: 2>&1)?(?: \| (?:head|tail)[ \dn-]*)?"""


def respond(event: Event) -> str | None:
    guards = {"Read": _long_read, "Bash": _needless_rerun}
    reason = guards[event.fields["tool_name"]](event)
    return turned_back(reason) if reason else None


def _long_read(event: Event) -> str | None:
    """Return the reason to turn this Read back, if there is one."""
    asked = event.fields["tool_input"]
    if asked.get("offset") is not None or asked.get("limit") is not None:
        return None
    path = Path(event.folder, asked["file_path"]).resolve()
    size = path.stat().st_size
    if size < LONG_FILE_BYTES or path.suffix.lower() in NOT_READ_AS_TEXT:
        return None
    if not consent.covers(path) or not is_first_time(f"{event.session} read {path}"):
        return None
    return (
        f"offhand: this file is about {size // TOKEN_BYTES:,} tokens. Ask `research` about it, or give its path to "
        "`delegate`. If you need the text itself, read a range, or repeat this call and it will pass."
    )


def _needless_rerun(event: Event) -> str | None:
    """Return the reason to turn this command back, if there is one."""
    command = event.fields["tool_input"]["command"].strip()
    repeated = (proof for proof in recent_proofs(PROOF_LASTS_SECONDS) if _repeats(proof, command, Path(event.folder)))
    proof = next(repeated, None)
    if not proof or not is_first_time(f"rerun {proof.job} {proof.landed_ns}"):
        return None
    load_libraries()
    from offhand.hooks.untouched import is_untouched

    if not is_untouched(checkout_of(Path(proof.folder)), proof):
        return None
    return (
        f"offhand: this check passed in job {proof.job} and no file has changed since. Trust the OK. "
        "If you still need its output, repeat this call and it will pass."
    )


def _repeats(proof: Proved, command: str, folder: Path) -> bool:
    """Return whether a command is the proved check in the same folder, as typed or without its wrapping."""
    proved = (proof.check.strip(), Path(proof.folder).resolve())
    if (command, folder) == proved:
        return True
    parts = re.fullmatch(_WRAPPED, command)
    assert parts  # Any text is a check with no wrapping.
    entered = (parts["folder"] or "").strip("\"'")
    return (parts["check"], (folder / entered).resolve()) == proved
