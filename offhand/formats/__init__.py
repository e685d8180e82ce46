"""One Format for each kind of file. Its module, and the library behind it, load when such a file first appears."""

from functools import cache
from importlib import import_module
from pathlib import PurePath

from offhand.formats.format import Format

# A format's name, where its class is, and its suffixes.
_FORMATS = [
    ("python", "python.Python", ".py .pyi"),
    ("json", "json_data.Json", ".json .arb .xcstrings .ipynb .webmanifest"),
    ("jsonc", "json_data.Json", ".jsonc"),
    ("yaml", "yaml_data.Yaml", ".yaml .yml"),
    ("toml", "data.Toml", ".toml"),
    ("xml", "data.Xml", ".xml .svg .xlf .xliff .resx .resw .xsd .csproj .plist"),
    ("csv", "data.Table", ".csv .tsv"),
    ("po", "data.Po", ".po .pot"),
    ("properties", "data.Properties", ".properties"),
    ("strings", "data.AppleStrings", ".strings"),
    ("markdown", "markdown.Markdown", ".md .markdown"),
    ("mdx", "markdown.Markdown", ".mdx"),
    ("text", "format.Prose", ".txt .rst .adoc"),
    ("bash", "source.Source", ".sh .bash"),
    ("c", "source.Source", ".c"),
    ("cpp", "source.Source", ".h .cc .cpp .cxx .hh .hpp"),
    ("csharp", "source.Source", ".cs"),
    ("css", "source.Source", ".css"),
    ("dart", "source.Source", ".dart"),
    ("elixir", "source.Source", ".ex .exs"),
    ("go", "source.Source", ".go"),
    ("haskell", "source.Source", ".hs"),
    ("hcl", "source.Source", ".hcl .tf"),
    ("html", "source.Source", ".html .htm"),
    ("java", "source.Source", ".java"),
    ("javascript", "source.Source", ".js .jsx .mjs .cjs"),
    ("kotlin", "source.Source", ".kt .kts"),
    ("lua", "source.Source", ".lua"),
    ("nix", "source.Source", ".nix"),
    ("php", "source.Source", ".php"),
    ("ruby", "source.Source", ".rb .rake .gemspec"),
    ("rust", "source.Source", ".rs"),
    ("scala", "source.Source", ".scala .sbt"),
    ("solidity", "source.Source", ".sol"),
    ("swift", "source.Source", ".swift"),
    ("tsx", "source.Source", ".tsx"),
    ("typescript", "source.Source", ".ts .mts .cts"),
    ("zig", "source.Source", ".zig"),
]
_BY_SUFFIX = {suffix: (name, home) for name, home, suffixes in _FORMATS for suffix in suffixes.split()}


def of(name: str) -> Format:
    """The format of a file with this name. One that nothing here reads is a plain Format: lines, and no parser."""
    suffix = PurePath(name).suffix.lower()
    if PurePath(name).name.startswith(("tsconfig", "jsconfig")) and suffix == ".json":
        suffix = ".jsonc"
    return _load(*_BY_SUFFIX.get(suffix, (suffix, "format.Format")))


@cache
def _load(name: str, home: str) -> Format:
    module, _, class_name = home.partition(".")
    found: Format = getattr(import_module(f"{__name__}.{module}"), class_name)(name)
    return found
