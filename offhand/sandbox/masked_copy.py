"""Mask the secrets in a private copy for a program, which reads the files itself, and put them back afterwards."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.threads import in_thread
from offhand.project.text import TextFile
from offhand.sandbox.private_copy import Copy, Stamp
from offhand.secrets.mask import Masks


class _Masking:
    def __init__(self, masks: Masks) -> None:
        self.masks = masks
        self.turn = asyncio.Lock()
        self.users = 0  # Reviewers run at once.
        self.clean: dict[str, Stamp] = {}  # Files that need not be read again in the next round.
        self.hidden: dict[Path, tuple[TextFile, str]] = {}  # Each file as it was, and its masked text.

    def find(self, root: Path, names: dict[str, Stamp]) -> dict[Path, tuple[TextFile, str]]:
        found = {}
        for name, stamp in names.items():
            if self.clean.get(name) == stamp:
                continue
            file = _text_at(root / name)
            masked = self.masks.hide(file.text, name) if file else ""
            if file and masked != file.text:
                found[root / name] = file, masked
            else:
                self.clean[name] = stamp
        return found

    def put_back(self) -> list[Finding]:
        """A file whose masks were mangled is put back as it was."""
        findings = []
        for path, (before, masked) in self.hidden.items():
            if now := _text_at(path):
                try:
                    data = before.encode(self.masks.reveal(now.text, origin=masked))
                except Rejected as error:
                    findings.append(Finding(f"{path.name}: {error}"))
                    data = before.data
                path.write_bytes(data)
        self.hidden = {}
        return findings


_maskings: WeakKeyDictionary[Copy, _Masking] = WeakKeyDictionary()


@asynccontextmanager
async def masked(copy: Copy) -> AsyncIterator[None]:
    """Raises Rejected if the program has mangled a mask, or moved one to another file."""
    masking = _maskings.setdefault(copy, _Masking(copy.masks))
    async with masking.turn:
        if not masking.users:
            names = {name: stamp for name, stamp in copy.names.items() if name not in copy.selection.replaced}
            masking.hidden = await in_thread(lambda: masking.find(copy.root, names))
            for path, (before, text) in masking.hidden.items():
                path.write_bytes(before.encode(text))
        masking.users += 1
    with_secrets = set(masking.hidden)
    try:
        yield
    finally:
        masking.users -= 1
        findings = [] if masking.users else masking.put_back()
    if findings:
        raise Rejected(findings)
    if with_secrets and not masking.users:
        for name, content in (await copy.changes()).items():
            if content and copy.root / name not in with_secrets:
                masking.masks.reveal(content.data.decode(errors="replace"), origin="")


def _text_at(path: Path) -> TextFile | None:
    """Never through a link, which a program could point out of the copy."""
    if os.path.realpath(path) == str(path) and path.is_file() and path.stat().st_size <= MAX_INPUT_BYTES:
        with suppress(DelegateError, OSError):
            return TextFile.decode(path.read_bytes(), path.name)
    return None
