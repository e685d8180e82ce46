"""A user's file as a model sees it, with LF line ends and no BOM, and the way back to its own style."""

import codecs
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

import webencodings

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError

LATIN_1 = "latin-1"


def read_bytes(path: Path, name: str) -> bytes:
    if not path.is_file():
        raise DelegateError(f"{name} is not a file.")
    if path.stat().st_size > MAX_INPUT_BYTES:
        raise DelegateError(f"{name} is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
    return path.read_bytes()


def decode_leniently(data: bytes, name: str) -> str:
    """For text that is only read: UTF-8, or what its BOM says, with U+FFFD for each byte that is neither."""
    text: str = webencodings.decode(data, _encoding_of(data, name))[0]
    if "\0" in text and _looks_binary(text):
        raise DelegateError(f"{name} is a binary file.")
    return text.replace("\r\n", "\n").replace("\0", "\ufffd")


def _encoding_of(data: bytes, name: str) -> webencodings.Encoding:
    """Return the encoding of a file that has no BOM. Java reads a .properties that is not UTF-8 as Latin-1."""
    if name.endswith(".properties") and data.decode(errors="ignore").encode() != data:
        return webencodings.Encoding(LATIN_1, codecs.lookup(LATIN_1))
    return webencodings.UTF8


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
        try:
            text, encoding = webencodings.decode(data, _encoding_of(data, name), errors="strict")
        except UnicodeDecodeError as error:
            raise DelegateError(f"{name} is binary or not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
        if "\0" in text:
            raise DelegateError(f"{name} is a binary file, or UTF-16 with no BOM. Save it as UTF-8.")
        return TextFile(data, text.replace("\r\n", "\n"), encoding.name)

    @staticmethod
    def read(path: Path, name: str) -> "TextFile":
        return TextFile.decode(read_bytes(path, name), name)

    def encode(self, text: str, ending: str | None = None) -> bytes:
        """New text with this file's encoding, BOM and line ends, and with its final newlines unless given others."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        if text == self.text and ending is None:
            return self.data
        if text:
            text = text.rstrip("\n") + (self._ending() if ending is None else ending)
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
    """In a file with mixed line ends, a line that is still there keeps its own. A new one gets the commoner."""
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
    """`text`, starting and ending with the same blank characters as `model`."""
    before = model.removesuffix(model.lstrip(blanks))
    after = model.lstrip(blanks).removeprefix(model.strip(blanks))
    return before + text.strip(blanks) + after


def line_changes(before: str, after: str) -> tuple[list[str], list[str]]:
    """Lines added and removed. A moved line is neither, which keeps this linear and the ledger's credit low."""
    old = Counter(before.splitlines())
    new = Counter(after.splitlines())
    return list((new - old).elements()), list((old - new).elements())
