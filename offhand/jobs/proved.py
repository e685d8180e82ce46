"""Note each checkout's last proved check, for the hook that turns back a needless rerun."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

from offhand.core.shelf import Shelf
from offhand.project.checkouts import checkout_of

PROVED = Shelf("proved", keep_days=1)


def note_proof(folder: Path, check: str, job: str, landed: Sequence[str], started_ns: int) -> None:
    note = {
        "check": check,
        "folder": str(folder),
        "job": job,
        "landed": list(landed),
        "started_ns": started_ns,
        "landed_ns": time.time_ns(),
    }
    PROVED.put(str(checkout_of(folder)), json.dumps(note).encode())
