"""The seams at which a long file is split."""

import json
import random

import pytest
import yaml

from offhand.formats import seams
from offhand.formats.parsers import syntax_error


def tree(chance, depth=0):
    if depth > 3 or (depth and chance.random() < 0.5):
        return chance.choice(["", 'a "b" {c}, ]', "zwei\nZeilen ü\n\n", "# no: comment", 1.50, None, True, [], {}])
    values = [tree(chance, depth + 1) for _ in range(chance.randrange(1, 7))]
    return values if chance.random() < 0.3 else {f"k {n}:": value for n, value in enumerate(values)}


@pytest.mark.parametrize("seed", range(60))
def test_split_then_join_is_the_identity(seed):
    chance = random.Random(seed)
    blocks = ["# H", "text\nmore", "```\na\n\n# b\n```", "- a\n\n  b", "    code", "> q", "", "| a |\n|---|\n| b |"]
    statements = ["x = 1; y = 2", "# note", "@d\ndef f():\n\n    return '''\n\nq'''", "class A: pass", ""]
    texts = {
        "json": json.dumps(tree(chance), indent=chance.choice([None, 1, "\t"]), ensure_ascii=seed % 2),
        "yaml": "# top\n" + yaml.safe_dump(tree(chance), explicit_start=seed % 2),
        "markdown": "\n\n".join(chance.choices(blocks, k=30)),
        "python": "\n".join(chance.choices(statements, k=30)),
        "": "".join(chance.choices(["a", "\n", " "], k=300)),
    }
    for kind, text in texts.items():
        pieces = seams.split(kind, text, chance.choice([1, 40, 200]))
        assert seams.join(kind, text, pieces, [piece.of(text) for piece in pieces]) == text
        assert [syntax_error(kind, piece.of(text)) for piece in pieces] == [None] * len(pieces)
        assert "".join(seams.parts_of(text, 17)) == text
