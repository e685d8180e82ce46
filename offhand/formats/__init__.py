"""One Format for each kind of file. Its module, and the library behind it, load when such a file first appears."""

from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name

from offhand.formats.format import Format
from offhand.formats.grammars import grammar_of

# A format's name, where its class is, and its suffixes. The other languages are those of grammars.py.
_FORMATS = [
    ("python", "python:Python", ".py .pyi"),
    ("json", "json_data:Json", ".json .arb .xcstrings .ipynb .webmanifest"),
    ("jsonc", "json_data:Json", ".jsonc"),
    ("yaml", "yaml_data:Yaml", ".yaml .yml"),
    ("toml", "data:Toml", ".toml"),
    ("xml", "data:Xml", ".xml .svg .xlf .xliff .resx .resw .xsd .csproj .plist"),
    ("csv", "data:Table", ".csv .tsv"),
    ("po", "data:Po", ".po .pot"),
    ("properties", "data:Properties", ".properties"),
    ("strings", "data:AppleStrings", ".strings"),
    ("markdown", "markdown:Markdown", ".md .markdown"),
    ("mdx", "markdown:Markdown", ".mdx"),
    ("text", "format:Prose", ".txt .rst .adoc"),
]
_BY_SUFFIX = {suffix: (name, home) for name, home, suffixes in _FORMATS for suffix in suffixes.split()}


def of(name: str) -> Format:
    """Return the format of a file with this name. One that no parser reads is a plain Format."""
    suffix = PurePath(name).suffix.lower()
    if PurePath(name).name.startswith(("tsconfig", "jsconfig")) and suffix == ".json":
        suffix = ".jsonc"
    if suffix in _BY_SUFFIX:
        return _load(*_BY_SUFFIX[suffix])
    if grammar := grammar_of(name):
        return _load(grammar.name, "source:SourceCode")
    return _load(suffix, "format:Format")


@cache
def _load(name: str, home: str) -> Format:
    found: Format = resolve_name(f"{__name__}.{home}")(name)
    return found
