"""A file keeps its own style, and one that is not text is named."""

import os
from pathlib import Path

import pytest
from support.product import call, write


def echo(request):
    return request.text.partition('">\n')[2].rpartition("</file>")[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfone\r\ntwo", b"\xef\xbb\xbfone\r\n2"),
        (b"one\r\ntwo\r\n", b"one\r\n2\r\n"),
        (b"one\r\ntwo\nthree\n\n", b"one\r\n2\nthree\n\n"),
    ],
)
def test_a_rewrite_keeps_line_ends_bom_and_mode(provider, project, before, after):
    write({"run.sh": before})
    os.chmod("run.sh", 0o750)
    provider.play(lambda request: echo(request).replace("two", "2"))
    assert "+1 -1" in call("delegate", task="Edit", files=["run.sh"], out=["{path}"]).text
    assert Path("run.sh").read_bytes() == after
    assert os.stat("run.sh").st_mode & 0o777 == 0o750


@pytest.mark.parametrize("data", [b"caf\xe9", b"a\0b"])
def test_a_file_that_is_not_utf8_is_named(provider, project, data):
    write({"odd.txt": data})
    result = call("delegate", task="Read", files=["odd.txt"])
    assert result.failed
    assert "odd.txt is" in result.text
    assert not provider.requests
