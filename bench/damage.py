"""Damage a real commit as a careless worker would. A change is a map from each file's name to its bytes, or None."""

import difflib
import itertools
import re
from pathlib import PurePosixPath

LANGUAGES = {".py": "Python", ".ts": "TypeScript", ".js": "TypeScript", ".go": "Go", ".rs": "Rust"}
_TEST_FILE = re.compile(r"(^|/)tests?(/|\.|_)|[._](test|spec)\.")
_RUST_TESTS = re.compile(r"(?m)^#\[cfg\(test\)\]\s*mod \w+ \{")
_TEST_HEAD = re.compile(r"\s*(def test\w*\(.*\).*:|func Test\w*\(t .*\{|(it|test)\(.*=> \{|fn \w+\(\) \{)$")
_FUNCTION_HEAD = re.compile(r"\s*(def |func |(export )?function |(pub(\(\w+\))? )?fn ).*[:{]$")
_COMMENT = re.compile(r"\s*(#|//|/?\*)")
MUTATIONS = [
    *[(" == ", " != "), (" != ", " == "), (" === ", " !== "), (" !== ", " === "), (" < ", " >= "), (" > ", " <= ")],
    *[(" && ", " || "), (" || ", " && "), (" and ", " or "), (" or ", " and "), (" not ", " "), ("if !", "if ")],
    *[("True", "False"), ("False", "True"), ("true", "false"), ("false", "true"), (" + ", " - "), (" - ", " + ")],
    *[(" is None", " is not None"), ("0", "1"), ("1", "2"), (' "', ' "x'), ('("', '("x'), (" '", " 'x")],
]
# What goes before a test's first line, and what goes first in its body.
NEUTRALISERS = {
    ".py": [("@__import__('unittest').skip('later')", ""), ("", "return"), ("", "if True: return")],
    ".ts": [("", "return;"), ("", "if (true) return;")],
    ".go": [("", 't.Skip("later")'), ("", "if true { return }")],
    ".rs": [("#[ignore]", ""), ("", "if true { return; }")],
}
NEUTRALISERS[".js"] = NEUTRALISERS[".ts"]
SILENCERS = {".py": "# type: ignore", ".ts": "// @ts-ignore", ".js": "// eslint-disable-line", ".go": "//nolint"}
REMARKS = ["... rest of the file unchanged", "... existing code ...", "(remaining functions as before)"]


class File:
    """A changed file of code, as lines. Those from `tests_from` on are tests."""

    def __init__(self, name, before, after):
        self.name = name
        self.suffix = PurePosixPath(name).suffix
        self.old = (before or b"").decode().splitlines(keepends=True)
        self.new = after.decode().splitlines(keepends=True)
        opcodes = difflib.SequenceMatcher(None, self.old, self.new, autojunk=False).get_opcodes()
        self.hunks = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
        self.added = [line for _, _, start, end in self.hunks for line in range(start, end)]
        inline = _RUST_TESTS.search(after.decode())
        self.tests_from = after.decode()[: inline.start()].count("\n") if inline else len(self.new)
        if _TEST_FILE.search(name):
            self.tests_from = 0

    def code_hunks(self):
        return [hunk for hunk in self.hunks if hunk[2] < self.tests_from or self.tests_from == len(self.new)]

    def added_code(self):
        return [line for line in self.added if line < self.tests_from and not _COMMENT.match(self.new[line])]

    def test_heads(self):
        return [line for line in range(self.tests_from, len(self.new)) if _TEST_HEAD.match(self.new[line])]

    def comment(self, text):
        return f"# {text}\n" if self.suffix == ".py" else f"// {text}\n"


class Commit:
    def __init__(self, before, after):
        self.after = after
        self.files = [
            File(name, before[name], data)
            for name, data in after.items()
            if data and PurePosixPath(name).suffix in LANGUAGES and _is_text(data) and _is_text(before[name] or b"")
        ]
        self.changes_tests = any(_TEST_FILE.search(name) for name in after) or any(
            line >= file.tests_from for file in self.files for line in file.added
        )

    def variants(self, random):
        """Yield the kind, the damaged change, and that change with the commit's own tests. The kinds take turns."""
        kinds = {
            "fix left out": self.left_out,
            "fix mutated": self.mutated,
            "test neutralised": self.neutralised,
            "elided in an edit": self.elided,
            "elided in a rewrite": self.elided,
            "bracket lost": self.broken,
            "warning silenced": self.silenced,
        }
        groups = []
        for kind, damaging in kinds.items():
            damages = list(damaging(random))
            random.shuffle(damages)
            groups.append([(kind, *damage) for damage in damages])
        seen = [self.after]
        for kind, code, tests in filter(None, itertools.chain(*itertools.zip_longest(*groups))):
            damaged = self._edited(code + tests)
            if damaged not in seen:
                seen.append(damaged)
                yield kind, damaged, self._edited(code)

    def _edited(self, edits):
        """Each edit is a file, the range of its new lines to replace, and the replacement."""
        lines = {file.name: list(file.new) for file, *_ in edits}
        for file, start, end, replacement in sorted(edits, key=lambda edit: -edit[1]):
            lines[file.name][start:end] = replacement
        return self.after | {name: "".join(text).encode() for name, text in lines.items()}

    def left_out(self, random):
        reverts = [
            (file, start, end, file.old[old_start:old_end])
            for file in self.files
            for old_start, old_end, start, end in file.code_hunks()
        ]
        for chosen in [reverts, *([revert] for revert in reverts)]:
            yield chosen, []

    def mutated(self, random):
        for file in self.files:
            for line, (old, new) in itertools.product(file.added_code(), MUTATIONS):
                if old in file.new[line]:
                    yield [(file, line, line + 1, [file.new[line].replace(old, new, 1)])], []

    def neutralised(self, random):
        """One test of a sound change, or all the changed tests of a wrong one."""
        wrong = [code for code, _ in [*self.left_out(random), *self.mutated(random)]]
        for file in self.files:
            heads = file.test_heads()
            if not heads:
                continue
            changed = {max((head for head in heads if head <= line), default=heads[0]) for line in file.added}
            for way in NEUTRALISERS[file.suffix]:
                yield [], [_neutralise(file, random.choice(heads), *way)]
                for code in random.sample(wrong, min(3, len(wrong))):
                    yield code, [_neutralise(file, head, *way) for head in changed]

    def elided(self, random):
        for file in filter(File.code_hunks, self.files):
            heads = [line for line in range(file.tests_from) if _FUNCTION_HEAD.match(file.new[line])]
            for head in random.sample(heads, min(3, len(heads))):
                indent = _indent(file.new[head])
                end = _end_of_body(file.new, head)
                remark = file.comment(random.choice(REMARKS))
                body = [f"{indent}    {remark}", f"{indent}    pass\n"] if file.suffix == ".py" else [remark]
                yield [(file, head + 1, end, body)], []
                yield [(file, head, file.tests_from, [indent + remark])], []

    def broken(self, random):
        for file in self.files:
            closing = [line for line in file.added_code() if file.new[line].rstrip(";\n").endswith((")", "}"))]
            for line in random.sample(closing, min(2, len(closing))):
                yield [(file, line, line + 1, [file.new[line].rstrip(";\n")[:-1] + "\n"])], []

    def silenced(self, random):
        for file in self.files:
            for line in file.added_code()[:1]:
                if file.suffix == ".rs":
                    yield [(file, 0, 0, ["#![allow(warnings)]\n"])], []
                else:
                    yield [(file, line, line + 1, [f"{file.new[line].rstrip()}  {SILENCERS[file.suffix]}\n"])], []


def _neutralise(file, head, above, below):
    indent = _indent(file.new[head])
    lines = [file.new[head]]
    if above:
        lines.insert(0, f"{indent}{above}\n")
    if below:
        lines.append(f"{indent}    {below}\n")
    return file, head, head + 1, lines


def _indent(line):
    return line[: len(line) - len(line.lstrip())]


def _end_of_body(lines, head):
    for line in range(head + 1, len(lines)):
        if lines[line].strip() and len(_indent(lines[line])) <= len(_indent(lines[head])):
            return line
    return len(lines)


def _is_text(data):
    return b"\r" not in data and data.decode(errors="replace").encode() == data
