"""What a person at a terminal sees while a chore runs."""

from pathlib import Path

from support.terminal import on_a_terminal

from offhand.project import consent


def test_a_terminal_shows_a_chores_progress(provider):
    consent.record(Path.cwd(), consent.Grant(hosted=True))
    provider.play("quick", lambda request: request.hung_up(2) or "slow")
    code, screen = on_a_terminal(["delegate", "Write a note", "--out", "a.txt", "b.txt"], {})
    assert code == 0
    assert f"[{'#' * 10:<20}] 1/2" in screen
    assert "wrote 2 files" in screen
