"""One Format for each kind of file. A parser's library loads only when such a file appears."""

from dataclasses import dataclass
from pathlib import PurePath

from offhand.formats import parsers, seams


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...] = ()

    def syntax_error(self, text: str) -> str | None:
        return parsers.syntax_error(self.name, text)

    def outline(self, text: str) -> list[str]:
        return parsers.outline(self.name, text)

    def split(self, text: str, size: int) -> list[seams.Piece]:
        return seams.split(self.name, text, size)


UNKNOWN = Format("")
FORMATS = (
    Format("python", (".py", ".pyi")),
    Format("json", (".json", ".arb", ".ipynb", ".webmanifest")),
    Format("toml", (".toml",)),
    Format("yaml", (".yaml", ".yml")),
    Format("po", (".po", ".pot")),
    Format("xml", (".xml", ".svg", ".xlf", ".xliff", ".resx", ".xsd", ".csproj")),
    Format("markdown", (".md", ".markdown", ".mdx")),
    Format("prose", (".txt", ".rst", ".adoc")),
)


def of(name: str) -> Format:
    suffix = PurePath(name).suffix.lower()
    return next((known for known in FORMATS if suffix in known.suffixes), UNKNOWN)
