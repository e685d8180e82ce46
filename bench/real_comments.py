"""For real_files.py: take people's comments out of their code, replay the real file as the answer, then damage it."""

import ast
import random
import re
from collections import Counter, defaultdict
from itertools import groupby

from ast_grep_py import SgRoot

from offhand import formats
from offhand.core.errors import Rejected
from offhand.delegate.gate import Gate
from offhand.delegate.kinds import Kind
from offhand.delegate.unwrap import unwrap
from offhand.formats.grammars import GRAMMARS
from offhand.project.text import TextFile, with_margins_of

LARGEST_FILE = 60_000
FOR_TOOLS = re.compile(
    r"#!|//go:|\+build|eslint|@ts-|prettier|lint|noqa|type:|shellcheck|frozen_|clang-|ignore|(?i:copyright|licen[sc]e)"
)


def walk(node):
    yield node
    if "comment" not in node.kind():
        for child in node.children():
            yield from walk(child)


def nodes_of(language, text):
    """TOML's comments, numbers and strings are Python's too, and ast-grep has no grammar for it."""
    return list(walk(SgRoot(text, "python" if language == "toml" else language).root()))


def lines_of(node):
    first = node.range().start.line
    return range(first, first + node.text().rstrip("\n").count("\n") + 1)


def undocumented(language, text):
    """Without the docstrings, and the comments that have lines of their own and mean nothing to a tool."""
    lines = text.split("\n")
    own_lines = set()
    for node in nodes_of(language, text):
        if "comment" in node.kind() and "\n".join(lines[at] for at in lines_of(node)).strip() == node.text().strip():
            own_lines.update(lines_of(node))
    gone = set()
    # Comments on adjacent lines are one text, so they go or stay together.
    for is_comment, group in groupby(range(len(lines)), key=own_lines.__contains__):
        run = list(group)
        if is_comment and not any(FOR_TOOLS.search(lines[number]) for number in run):
            gone.update(run)
    for node in ast.walk(ast.parse(text)) if language == "python" else []:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node) and len(node.body) > 1:
            gone.update(range(node.body[0].lineno - 1, node.body[0].end_lineno))
    return "\n".join(line for number, line in enumerate(lines) if number not in gone)


def is_docstring(leaf):
    return [node.kind() for node in leaf.ancestors()[:2]] == ["string", "expression_statement"]


def damaged(language, text, chance):
    """Each way of damaging the code, once, at a random place."""
    nodes = nodes_of(language, text)
    leaves = [node for node in nodes if node.is_leaf() and "comment" not in node.kind()]
    if language == "python":
        leaves = [node for node in leaves if not is_docstring(node)]
    tokens = {
        "number changed": (r"\d+", lambda old: str(int(old) + 58)),
        "name changed": (r"[a-z]\w\w+", lambda old: f"{old}x"),
        "operator changed": (r"==|&&|\+|<=", {"==": "!=", "&&": "||", "+": "-", "<=": "<"}.get),
        "text changed": (r"\"?\w+ \w[\w ]*\"?", lambda old: old.replace(" ", "_", 1)),
        "brace lost": (r"[}\]]", lambda old: ""),
    }
    for name, (pattern, change) in tokens.items():
        found = [node for node in leaves if re.fullmatch(pattern, node.text())]
        if found:
            span = chance.choice(found).range()
            old = text[span.start.index : span.end.index]
            yield name, text[: span.start.index] + change(old) + text[span.end.index :]
    lines = text.split("\n")
    worded = sorted({node.range().start.line for node in leaves if re.fullmatch(r"\w+", node.text())})
    mark = "#" if language in ("python", "ruby", "bash", "yaml", "toml") else "//"
    if len(worded) > 4:
        at = chance.choice(worded[1:-1])
        after = worded[worded.index(at) + 1]
        yield "line lost", "\n".join(lines[:at] + lines[at + 1 :])
        yield "line repeated", "\n".join(lines[: at + 1] + lines[at:])
        yield "line commented out", "\n".join([*lines[:at], f"{mark} {lines[at]}", *lines[at + 1 :]])
        if lines[at].strip() != lines[after].strip():
            yield (
                "lines swapped",
                "\n".join([*lines[:at], lines[after], *lines[at + 1 : after], lines[at], *lines[after + 1 :]]),
            )
        middle = worded[len(worded) // 2]
        yield "cut off", "\n".join(lines[:middle])
        yield "rest elided", "\n".join([*lines[:middle], f"{mark} ... rest of the file unchanged"])
        yield "chatter inside", "\n".join([*lines[:at], "Here is the next part of the file:", *lines[at:]])
    functions = [part for part in formats.of(f"a{SUFFIXES[language]}").outline(text) if part.body_lines]
    if functions:
        part = chance.choice(functions)
        yield "function lost", "\n".join(lines[: part.line - 1] + lines[part.last_line :])
        yield "function elided", "\n".join([*lines[: part.line - 1], f"{mark} as before", *lines[part.last_line :]])
    for name, pattern in {
        "licence lost": r"Copyright",
        "pragma lost": r"\A(#!/|//go:|// (eslint-|@ts-)|# (noqa|type: ig|frozen_s|shellcheck d))",
    }.items():
        for node in [node for node in nodes if "comment" in node.kind() and re.search(pattern, node.text())][:1]:
            yield name, text[: node.range().start.index] + text[node.range().end.index :]
    yield "a remark", "The file is well documented, and I have looked at all of it."


SUFFIXES = {}  # A suffix for each language, as met.


def verdict(name, old, reply, kind):
    try:
        draft = Gate(name, old, kind).review(with_margins_of(old, unwrap(reply, name, old), "\n"))
    except Rejected as rejection:
        return "refused", str(rejection)
    return ("unverified", draft.findings[0].text) if draft.findings else ("plain OK", "")


def report(folder, verbose):
    rows = defaultdict(Counter)
    projects = defaultdict(set)
    damages = defaultdict(Counter)
    for path in sorted(folder.rglob("*.*")):
        language = formats.of(path.name).name
        name = path.relative_to(folder).as_posix()
        if language not in (*GRAMMARS, "yaml", "toml") or not path.is_file() or path.stat().st_size > LARGEST_FILE:
            continue
        SUFFIXES[language] = path.suffix
        text = TextFile.read(path, name).text
        try:
            bare = undocumented(language, text)
        except SyntaxError:  # Python that is newer than the interpreter.
            continue
        if bare == text:
            continue
        projects[language].add(name.partition("/")[0])
        word, why = verdict(name, bare, text, Kind.ANNOTATE)
        rows[language].update(["files", word])
        if verbose and why:
            print(f"{word.upper()} {name}: {why}")
        for damage, reply in damaged(language, text, random.Random(name)):
            for kind in (Kind.ANNOTATE, Kind.EDIT):
                word, _ = verdict(name, bare, reply, kind)
                rows[language].update({"damaged": 1, "let through": word == "plain OK"})
                damages[damage][kind, word] += 1
                if verbose and word == "plain OK":
                    lines = set(reply.splitlines()) ^ set(text.splitlines())
                    print(f"PASSED {damage} as {kind}: {name}: {sorted(lines)[:3]}")
    rows["all"] = sum(rows.values(), Counter())
    columns = ["files", "plain OK", "unverified", "refused", "damaged", "let through"]
    print(f"{'':<11}{'projects':>9}" + "".join(f"{column:>12}" for column in columns))
    for language, row in rows.items():
        print(
            f"{language:<11}{len(projects[language]) or '':>9}" + "".join(f"{row[column]:>12,}" for column in columns)
        )
    print(f"\n{'refused, unverified, plain OK':<32}{'as annotate':>20}{'as edit':>20}")
    for damage, count in damages.items():
        cells = [
            ", ".join(str(count[kind, word]) for word in ("refused", "unverified", "plain OK"))
            for kind in (Kind.ANNOTATE, Kind.EDIT)
        ]
        print(f"{damage:<32}" + "".join(f"{cell:>20}" for cell in cells))
