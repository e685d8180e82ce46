"""Note each checkout's last proved check, for the hook that turns back a needless rerun."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

from offhand.core.shelf import Shelf
from offhand.project.checkouts import checkout_of

PROVED = Shelf("proved", keep_days=1)


class Proved(SimpleNamespace):  # A dataclass would take the hook too long to import.
    check: str
    folder: str
    job: str
    landed: list[str]  # From the top of the checkout.
    started_ns: int
    landed_ns: int


def note_proof(folder: Path, check: str, job: str, landed: Sequence[str], started_ns: int) -> None:
    proof = Proved(
        check=check, folder=str(folder), job=job, landed=list(landed), started_ns=started_ns, landed_ns=time.time_ns()
    )
    PROVED.put(str(checkout_of(folder)), json.dumps(vars(proof)).encode())


def recent_proofs(seconds: float) -> list[Proved]:
    proofs = [Proved(**json.loads(note)) for note in PROVED.values()]
    return [proof for proof in proofs if proof.landed_ns / 1e9 > time.time() - seconds]
