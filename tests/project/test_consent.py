"""Only a project that a person has allowed is read or written."""

import os

import pytest
from support.product import call, git, write


@pytest.mark.parametrize("arguments", [{"files": ["a.txt"]}, {"out": ["b.txt"]}], ids=["read", "write"])
def test_nothing_is_read_or_written_without_consent(provider, arguments):
    write({"a.txt": "private"})
    result = call("delegate", task="Do it", **arguments)
    assert result.failed
    assert result.text.startswith("CONSENT")
    assert "offhand allow" in result.text
    assert not provider.requests
    assert os.listdir() == ["a.txt"]


def test_a_folder_cannot_claim_to_be_a_worktree(provider, project, tmp_path, monkeypatch):
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", tmp_path / "real")
    write({".git": (tmp_path / "real/.git").read_text(), "a.txt": "x"}, tmp_path / "forged")
    monkeypatch.chdir(tmp_path / "forged")
    assert call("delegate", task="Read", files=["a.txt"]).text.startswith("CONSENT")
