"""Read test code into statements, each with what decides whether it can fail."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from ast_grep_py import SgNode, SgRoot

from offhand.formats.grammars import Grammar, grammar_of
from offhand.implement.proof import idioms

Words = tuple[str, ...]
ALWAYS_TRUE = "is always true"
_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_WORD = re.compile(rf"(?:\bu)?({_STRING})|(\w+|[^\s,;\\])")


@dataclass(frozen=True)
class Statement:
    file: str
    text: str  # For quoting.
    words: Words  # What it says, whatever its layout, quotes and comments.
    test: str = ""  # The test that holds it.
    function: str = ""  # Or else the helper.
    asserts: bool = False
    is_row: bool = False  # Of a table of cases. What it expects depends on its test.
    conditions: tuple[str, ...] = ()  # Under which it runs, or under which its failure counts.
    disabled: str = ""  # Why it cannot fail.
    lines: range = range(0)  # Those of its test, or else its own. An example in the documentation has none.

    @property
    def meaning(self) -> Words:
        if not self.asserts:
            return self.words
        return (*words_of(" ".join(self.conditions)), *self.words)


@dataclass
class Suite:
    statements: list[Statement] = field(default_factory=list)
    tests: dict[str, str] = field(default_factory=dict)  # Each test's name, and why it is disabled if it is.


def words_of(code: str) -> Words:
    return tuple(word or _plain(string) for string, word in _WORD.findall(code))


def _plain(string: str) -> str:
    """Return a string literal without its style of quotes, which formatters swap."""
    return '"' + re.sub(r"\\(['\"])", r"\1", string[1:-1])


def can_parse(name: str) -> bool:
    grammar = grammar_of(name)
    return bool(grammar and grammar.blocks)


def read_suite(name: str, text: str) -> Suite:
    """Return a file's tests and statements. A file in another language, or of data, is read line by line."""
    grammar = grammar_of(name)
    if not grammar or not grammar.blocks:
        return read_lines(name, enumerate(text.split("\n"), 1))
    return _Reader(name, text, grammar).read()


def read_lines(name: str, numbered: Iterable[tuple[int, str]]) -> Suite:
    """Return a statement for each line that is not blank."""
    suite = Suite()
    disabled = ""
    for number, line in numbered:
        line = line.strip()
        if not line:
            disabled = ""
        elif idioms.SKIP.match(line):
            disabled = f"is skipped by `{line}`"
        else:
            asserts = bool(idioms.ASSERTION.search(line)) and not line.startswith(("#", "//", "import "))
            statement = Statement(name, line, words_of(line), asserts=asserts, disabled=disabled)
            suite.statements.append(replace(statement, lines=range(number, number + 1)))
    return suite


def split_rust(text: str) -> tuple[str, str]:
    """Return a Rust file's code, and the tests that stand beside it."""
    items = list(_rust_items(text))
    code = "".join(item for item, is_test in items if not is_test)
    tests = "".join(item for item, is_test in items if is_test)
    return code, tests


def rust_tests_in_place(text: str) -> str:
    """Return a Rust file with blank lines for its code, so that its tests keep their line numbers."""
    return "".join(item if is_test else "\n" * item.count("\n") for item, is_test in _rust_items(text))


def _rust_items(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each item with its attributes, and whether it is test code."""
    start = 0
    for item in SgRoot(text, "rust").root().children():
        if item.kind() in ("attribute_item", "line_comment", "block_comment"):
            continue
        end = item.range().end.index
        attributes = text[start : item.range().start.index]
        yield text[start:end], bool(idioms.RUST_TEST_CODE.search(attributes))
        start = end
    yield text[start:], False


def _span(node: SgNode) -> tuple[int, int]:
    extent = node.range()
    return extent.start.index, extent.end.index


class _Index:
    """All the nodes of some kinds, found in one search, since a search for each statement is slow."""

    def __init__(self, root: SgNode, kinds: str) -> None:
        self.nodes = root.find_all(any=[{"kind": kind} for kind in kinds.split()])
        self.spans = list(map(_span, self.nodes))
        self.starts = [start for start, _ in self.spans]

    def outermost(self, node: SgNode) -> list[SgNode]:
        start, end = _span(node)
        parent = node.parent()
        found = []
        place = bisect_left(self.starts, start)
        while place < len(self.starts) and self.starts[place] < end:
            if self.spans[place][1] > end or self.nodes[place] == parent:  # A block starts with its first statement.
                place += 1
                continue
            found.append(self.nodes[place])
            place = bisect_left(self.starts, self.spans[place][1], place + 1)
        return found


class _Reader:
    def __init__(self, name: str, text: str, grammar: Grammar) -> None:
        self.name = name
        self.text = text
        self.grammar = grammar
        self.root = SgRoot(text, self.grammar.name).root()
        self.parts = _Index(self.root, f"{self.grammar.blocks} {self.grammar.literals} {self.grammar.comments}")
        self.comments = _Index(self.root, self.grammar.comments)
        loops = ["".join(groups) for groups in idioms.LOOPED_OVER.findall(text)]
        self.looped_over = set(re.findall(r"\w+", " ".join(loops)))
        self.suite = Suite()

    def read(self) -> Suite:
        place = Statement(self.name, "", ())
        if re.search(r"(?m)^//go:build ignore", self.text):
            place = replace(place, disabled="is left out of the build")
        self._block(self.root, place)
        helpers = {statement.function for statement in self.suite.statements if statement.asserts} - {""}
        self.suite.statements = [
            replace(statement, asserts=True) if _called(statement) in helpers else statement
            for statement in self.suite.statements
        ]
        return self.suite

    def _block(self, block: SgNode, place: Statement) -> None:
        """Record a block's statements. `place` is a blank statement that holds what their surroundings decide."""
        marks: list[SgNode] = []
        for node in self._children(block):
            if node.kind() in ("decorator", "attribute_item"):
                marks.append(node)
            elif node.kind() == "statement_list":
                self._block(node, place)
            else:
                place = self._statement(node, marks, place)
                marks = []

    def _children(self, block: SgNode) -> Iterator[SgNode]:
        for node in block.children():
            if node.kind() == "decorated_definition":
                yield from self._children(node)
            elif node.is_named() and node.kind() not in self.grammar.comments.split():
                yield node

    def _statement(self, node: SgNode, marks: list[SgNode], place: Statement) -> Statement:
        """Record a statement and all within it, and return the surroundings of those that follow."""
        head, blocks, rows = self._parts(node)
        if not place.test:
            first = [*marks, node][0].range().start.line
            place = replace(place, lines=range(first + 1, node.range().end.line + 2))
        inside = self._inside(node, head, [mark.text() for mark in marks], place)
        for mark in marks:
            if not idioms.SKIP.match(mark.text()) and not idioms.CONDITION.match(mark.text()):
                self._statement(mark, [], inside)
        is_definition = idioms.FUNCTION.match(head) or idioms.TITLED_TEST.match(head) or idioms.GROUP.match(head)
        if not is_definition and not idioms.INERT.match(head) and not idioms.TEST_ATTRIBUTE.match(head):
            self._note(head, place, asserts=bool(idioms.ASSERTION.search(re.sub(_STRING, '""', head))))
        for row in rows:
            self._row(row, inside)
        for number, block in enumerate(blocks):
            self._block(block, self._branch(node, block, blocks[:number], inside))
        if inside.test.startswith("Example") and not place.test and (output := idioms.GO_OUTPUT.search(node.text())):
            self._note(output[0].strip().removesuffix("}"), inside, asserts=True)
        return place if is_definition else _after(head, node.text(), place)

    def _row(self, row: SgNode, place: Statement) -> None:
        text = self._without(row, self.comments.outermost(row))
        self._note(text, replace(place, is_row=True), asserts=True)

    def _note(self, text: str, place: Statement, asserts: bool) -> None:
        words = words_of(text)
        if idioms.GO_FAILURE.match(text):  # Its condition is the expectation, and its message is none.
            words = ("fail",)
        disabled = place.disabled
        if asserts and idioms.TAUTOLOGY.search(" ".join(words)):
            disabled = ALWAYS_TRUE
        text = " ".join(text.split())
        self.suite.statements.append(replace(place, text=text, words=words, asserts=asserts, disabled=disabled))

    def _parts(self, node: SgNode) -> tuple[str, list[SgNode], list[SgNode]]:
        """Return a statement's own text, the blocks within it, and the rows of its tables of cases."""
        grammar = self.grammar
        found = self.parts.outermost(node)
        literals = [part for part in found if part.kind() in grammar.literals.split()]
        others = [part for part in found if part.kind() not in grammar.literals.split()]
        blocks = [part for part in others if part.kind() in grammar.blocks.split()]
        if literals and self._holds_cases(self._without(node, others)):
            return self._without(node, found), blocks, [row for table in literals for row in self._children(table)]
        comments = [comment for literal in literals for comment in self.comments.outermost(literal)]
        return self._without(node, sorted(others + comments, key=_span)), blocks, []

    def _without(self, node: SgNode, holes: list[SgNode]) -> str:
        start, end = _span(node)
        pieces = []
        for hole in holes:
            pieces.append(self.text[start : _span(hole)[0]])
            start = _span(hole)[1]
        return " ".join([*pieces, self.text[start:end]]).strip()

    def _holds_cases(self, head: str) -> bool:
        """Whether a statement loops over its literal. That is then a table of cases, and not an expected value."""
        if idioms.TABLE_USER.match(head):
            return True
        assigned = idioms.ASSIGNED.match(re.sub(r"\([^()]*\)", "", head))
        return bool(assigned and assigned[1] in self.looped_over)

    def _inside(self, node: SgNode, head: str, marks: list[str], place: Statement) -> Statement:
        for text in [*marks, head]:
            if idioms.SKIP.match(text):
                place = replace(place, disabled=f"is skipped by `{text.partition('(')[0]}`")
            elif idioms.NEVER.match(text):
                place = replace(place, disabled=f"stands under `{text}`")
            elif idioms.CONDITION.match(text) and node.kind() != "if_statement":
                place = replace(place, conditions=(*place.conditions, text))
        function = idioms.FUNCTION.match(head)
        titled = idioms.TITLED_TEST.match(head)
        if titled:
            return self._test(titled[2], place)
        if function and not place.test and self._is_test(function[1], marks):
            return self._test(function[1], place)
        if function and not place.test:
            return replace(place, function=function[1])
        return place

    def _is_test(self, function: str, marks: list[str]) -> bool:
        if self.grammar.name == "rust":
            return any(map(idioms.TEST_ATTRIBUTE.match, marks))
        is_fixture = any(mark.partition("(")[0].endswith("fixture") for mark in marks)
        return self.grammar.name in ("python", "go") and bool(idioms.TEST_NAME.match(function)) and not is_fixture

    def _test(self, name: str, place: Statement) -> Statement:
        self.suite.tests[name] = place.disabled
        return replace(place, test=name, function="")

    def _branch(self, node: SgNode, block: SgNode, earlier: list[SgNode], place: Statement) -> Statement:
        if node.kind() == "if_statement":
            # Only the heads up to this branch, so that adding an `else` changes nothing for the branches before it.
            heads = self._without(node, earlier)
            own_and_later = len(self.text[_span(block)[0] : _span(node)[1]].rstrip())
            return replace(place, conditions=(*place.conditions, heads[:-own_and_later].strip()))
        if node.kind() == "try_statement" and block == node.field("body") and _swallows_failures(node):
            return replace(place, disabled="stands in a `try` that swallows its failure")
        return place


def _called(statement: Statement) -> str:
    call = re.match(r"(?:await |self\.)?(\w+)[(!]", statement.text)
    return call[1] if call else ""


def _swallows_failures(attempt: SgNode) -> bool:
    handlers = [child.text() for child in attempt.children() if idioms.SWALLOWING.match(child.text())]
    return any(not idioms.PASSING_ON.search(text) for text in handlers)


def _after(head: str, whole: str, place: Statement) -> Statement:
    """Return the surroundings that a statement leaves for the rest of its block, as a skip or a return does."""
    if idioms.SKIP.match(head):
        return replace(place, disabled=f"is skipped by `{head.partition('(')[0]}`")
    if idioms.RETURN.match(whole):
        return replace(place, disabled="comes after a `return`")
    if head.startswith("if") and idioms.SKIP_CALL.search(whole):
        return replace(place, conditions=(*place.conditions, f"skipped {head}"))
    if idioms.SKIP_OF_MODULE.match(head):
        return replace(place, conditions=(*place.conditions, head))
    return place
