"""What each file format's own parser says about a text. A library loads only when its format appears."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import Iterator
from typing import Any

Keys = tuple[str, ...]
STRICT = ("python", "json", "toml", "yaml", "po", "xml")  # Formats that a text can fail to be.
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(kind: str, text: str) -> Any:
    if kind == "python":
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    if kind == "json":
        return json.loads(text, parse_constant=int)  # `int` refuses NaN and Infinity, which are not JSON.
    if kind == "toml":
        return tomllib.loads(text)
    if kind == "yaml":
        import yaml

        return list(yaml.compose_all(text, yaml.SafeLoader))  # Nodes, so that tags such as !Ref need no meaning.
    if kind == "po":
        import polib

        # The library forgives a string that never closes, which gettext does not.
        if broken := re.search(r'(?m)^(?:msg|")[^\n]*(?<!["\s])[ \t]*$', text):
            raise ValueError(f"unclosed string: {broken[0]}")
        return polib.pofile(text + "\n")  # The newline keeps the text from being taken for a path.
    if kind == "xml":
        from xml.parsers import expat

        return expat.ParserCreate().Parse(text, True)
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").parse(text)


def syntax_error(kind: str, text: str) -> str | None:
    try:
        if kind in STRICT:
            parse(kind, text)
    except Exception as error:  # Six parsers with no common base for their errors.
        return str(error) or type(error).__name__
    return None


def leaves(kind: str, text: str) -> dict[Keys, object]:
    """Every value of a JSON, TOML or YAML text, by its path."""
    seen: set[int] = set()

    def walk(value: Any, path: Keys) -> Iterator[tuple[Keys, object]]:
        if node := getattr(value, "id", None):  # A YAML node. An alias is followed once, however often it recurs.
            repeated = id(value) in seen
            seen.add(id(value))
            if node == "scalar":
                value = value.value if value.tag.endswith(":str") else (value.tag, value.value)
            elif repeated:
                value = None
            else:
                value = {str(k.value): v for k, v in value.value} if node == "mapping" else value.value
        if isinstance(value, dict | list) and value:
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from walk(inner, (*path, str(key)))
        else:
            yield path, value

    tree = parse(kind, text)
    return dict(walk(tree[0] if kind == "yaml" and len(tree) == 1 else tree, ()))


def outline(kind: str, text: str) -> list[str]:
    """The named parts of a text: its keys, messages, headings or definitions."""
    if kind in ("json", "toml", "yaml"):
        return [".".join(path) for path in leaves(kind, text)]
    if kind == "po":
        return [entry.msgid for entry in parse(kind, text)]
    if kind == "markdown":
        blocks = parse(kind, text)
        return [blocks[at + 1].content for at, block in enumerate(blocks) if block.type == "heading_open"]
    if kind == "python":
        return [node.name for node in ast.walk(parse(kind, text)) if isinstance(node, DEFINITIONS)]
    return re.findall(r"\b(?:function|class|def|fn|func|interface|struct) +(\w+) ?[({<:]", text)


def format_of(name: str) -> str:
    from offhand import formats

    kind = formats.of(name).name
    return {"mdx": "markdown", "text": "prose"}.get(kind, kind if kind in (*STRICT, "markdown") else "")
