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
        (b"}\r\n}\ntwo\n", b"}\r\n}\n2\n"),
        ("one\r\ntwo\r\n".encode("utf-16"), "one\r\n2\r\n".encode("utf-16")),
    ],
)
def test_a_rewrite_keeps_line_ends_bom_and_mode(provider, project, before, after):
    write({"run.sh": before})
    os.chmod("run.sh", 0o750)
    mode = os.stat("run.sh").st_mode
    provider.play(lambda request: echo(request).replace("two", "2"))
    assert "+1 -1" in call("delegate", task="Edit", files=["run.sh"], out=["{path}"]).text
    assert Path("run.sh").read_bytes() == after
    assert os.stat("run.sh").st_mode == mode


@pytest.mark.parametrize("data", [b"caf\xe9", b"a\0b"])
def test_a_file_that_does_not_decode_exactly_is_never_edited(provider, project, data):
    write({"odd.txt": data})
    result = call("delegate", task="Edit", files=["odd.txt"], out=["odd.txt"])
    assert "odd.txt is" in result.text
    assert not provider.requests


LOG = "started\nERROR disk full\n"


@pytest.mark.parametrize(
    "data",
    [LOG.encode("utf-16"), b"caf\xe9 " + LOG.encode(), b"a\0" + LOG.encode(), LOG.encode() + "é".encode()[:1]]
    + [bytes(5000) + LOG.encode()],
    ids=["utf-16", "latin-1", "nul", "cut character", "truncated in use"],
)
def test_a_log_that_is_only_read_is_decoded_leniently(provider, project, data):
    write({"app.log": data})
    assert not call("delegate", task="What failed?", files=["app.log"]).failed
    assert "ERROR disk full" in provider.requests[0].text


def test_a_binary_file_is_not_sent(provider, project):
    write({"a.png": b"\x89PNG" + bytes(range(256)) * 4})
    assert "a.png is a binary file" in call("delegate", task="Read", files=["a.png"]).text
