"""Finding Markdown's code blocks in a reply."""

import pytest

from offhand.core.fences import code_blocks


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("a\n```sh\nb\n```\nc\n  ~~~\nd\n  ~~~", [range(1, 4), range(5, 8)]),
        ("````md\n```\na\n```\n````\nb", [range(5)]),
        ("```\n~~~\n```sh\n```\na", [range(4)]),
        ("a\n```\nb", [range(1, 3)]),
        ("```a``` is inline", []),
    ],
    ids=["two", "nested", "only its own marks close it", "never closed", "inline"],
)
def test_a_block_runs_to_the_fence_that_closes_it(text, blocks):
    assert list(code_blocks(text.split("\n"))) == blocks
