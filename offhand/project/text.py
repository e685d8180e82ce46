"""A user's file as a model sees it, with LF line ends and no BOM, and the way back to its own style."""

import codecs
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError

LATIN_1 = "latin-1"
_BY_BOM = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def read_bytes(path: Path, name: str) -> bytes:
    if not path.is_file():
        raise DelegateError(f"{name} is not a file.")
    if path.stat().st_size > MAX_INPUT_BYTES:
        raise DelegateError(f"{name} is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
    return path.read_bytes()


def decode_leniently(data: bytes, name: str) -> str:
    """Return the text of a file that is only read, with U+FFFD for each byte that does not decode."""
    text = data.decode(_encoding_of(data, name), errors="replace").removeprefix("\ufeff")
    if "\0" in text and _looks_binary(text):
        raise DelegateError(f"{name} is a binary file.")
    return text.replace("\r\n", "\n").replace("\0", "\ufffd")


def _encoding_of(data: bytes, name: str) -> str:
    if data[:2] in _BY_BOM:
        return _BY_BOM[data[:2]]
    if name.endswith(".properties") and data.decode(errors="ignore").encode() != data:
        return LATIN_1  # As Java reads it.
    return "utf-8"


def _looks_binary(text: str) -> bool:
    sample = text.strip("\0")[:8000]  # A log that was truncated in use starts with NULs.
    return not sample or sample.count("\0") + sample.count("\ufffd") > max(len(sample) / 10, 2)


@dataclass(frozen=True)
class TextFile:
    """A file that may be written back, and so must decode exactly."""

    data: bytes
    text: str
    encoding: str = "utf-8"

    @staticmethod
    def decode(data: bytes, name: str) -> "TextFile":
        encoding = _encoding_of(data, name)
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise DelegateError(f"{name} is binary or not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
        if "\0" in text:
            raise DelegateError(f"{name} is a binary file, or UTF-16 with no BOM. Save it as UTF-8.")
        return TextFile(data, text.replace("\r\n", "\n"), encoding)

    @staticmethod
    def read(path: Path, name: str) -> "TextFile":
        return TextFile.decode(read_bytes(path, name), name)

    def encode(self, text: str) -> bytes:
        """Return new text in this file's encoding, with its BOM, line ends and final newlines."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        if text == self.text:
            return self.data
        if text:
            text = text.rstrip("\n") + self._ending()
        if self.encoding == LATIN_1:
            import javaproperties

            text = "".join(letter if letter <= "\xff" else javaproperties.escape(letter) for letter in text)
        original = self.data.decode(self.encoding)
        bom = "\ufeff" if original.startswith("\ufeff") else ""
        return (bom + _with_line_ends(text, original.removeprefix(bom))).encode(self.encoding, errors="replace")

    def _ending(self) -> str:
        if not self.text.strip():
            return "\n"
        return self.text.removeprefix(self.text.rstrip("\n"))


NEW_FILE = TextFile(b"", "")


def _with_line_ends(text: str, original: str) -> str:
    """Return a text in which each old line has its own line end, and each new one the original's commoner."""
    crlf_count = original.count("\r\n")
    if not crlf_count:
        return text
    usual_end = "\r" if crlf_count * 2 > original.count("\n") else ""
    as_they_were: dict[str, deque[str]] = defaultdict(deque)
    for line in original.split("\n")[:-1]:
        as_they_were[line.removesuffix("\r")].append(line)
    *lines, unfinished = text.split("\n")
    ended = [as_they_were[line].popleft() if as_they_were[line] else line + usual_end for line in lines]
    return "\n".join([*ended, unfinished])


def with_margins_of(model: str, text: str, blanks: str | None = None) -> str:
    """Return `text`, starting and ending with the same blank characters as `model`."""
    before = model.removesuffix(model.lstrip(blanks))
    after = model.lstrip(blanks).removeprefix(model.strip(blanks))
    return before + text.strip(blanks) + after
