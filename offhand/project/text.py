"""A user's file as a model sees it, with LF line ends and no BOM, and the way back to its own style."""

import codecs
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError


@dataclass(frozen=True)
class TextFile:
    data: bytes
    text: str

    @staticmethod
    def decode(data: bytes, name: str) -> "TextFile":
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise DelegateError(f"{name} is binary or not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
        if "\0" in text:
            raise DelegateError(f"{name} is a binary file, or UTF-16. Save it as UTF-8.")
        return TextFile(data, text.replace("\r\n", "\n"))

    @staticmethod
    def read(path: Path, name: str) -> "TextFile":
        if not path.is_file():
            raise DelegateError(f"{name} is not a file.")
        if path.stat().st_size > MAX_INPUT_BYTES:
            raise DelegateError(f"{name} is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
        return TextFile.decode(path.read_bytes(), name)

    def encode(self, text: str) -> bytes:
        """New text with this file's BOM, line ends and final newline."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        if text == self.text:
            return self.data
        if text:
            text = text.rstrip("\n") + self._ending()
        body = self._with_line_ends(text.encode(errors="replace"))
        if self.data.startswith(codecs.BOM_UTF8):
            return codecs.BOM_UTF8 + body
        return body

    def _ending(self) -> str:
        if not self.text.strip():
            return "\n"
        return self.text.removeprefix(self.text.rstrip("\n"))

    def _with_line_ends(self, body: bytes) -> bytes:
        """In a file with mixed line ends, a line that is still there keeps its own. A new one gets the commoner."""
        crlf_count = self.data.count(b"\r\n")
        if not crlf_count:
            return body
        usual_end = b"\r" if crlf_count * 2 > self.data.count(b"\n") else b""
        old_lines = self.data.removeprefix(codecs.BOM_UTF8).split(b"\n")[:-1]
        as_it_was = {line.removesuffix(b"\r"): line for line in old_lines}
        *lines, unfinished = body.split(b"\n")
        ended = [as_it_was.get(line, line + usual_end) for line in lines]
        return b"\n".join([*ended, unfinished])


NEW_FILE = TextFile(b"", "")


def line_changes(before: str, after: str) -> tuple[list[str], list[str]]:
    """Lines added and removed. A moved line is neither, which keeps this linear and the ledger's credit low."""
    old = Counter(before.splitlines())
    new = Counter(after.splitlines())
    return list((new - old).elements()), list((old - new).elements())
