"""Follow an agent's turns, and tell the moments at which a hand-off pays. bench/hints.py chose the thresholds."""

from offhand.core.shell_commands import Purpose

# Read-only steps in a row. Claude Code reports each turn as one step, and Codex each call.
LOOKS_BEFORE_HINT = {"claude": 2, "codex": 4}
ROUNDS_BEFORE_HINT = 1


class Course:
    """How the work has gone since the person last spoke."""

    def __init__(self) -> None:
        self.looks = 0  # Read-only steps in a row, up to now.
        self.rounds = 0  # Checks that followed an edit.
        self.editing = False  # There has been an edit since the last check.

    def follow(self, step: list[Purpose]) -> None:
        purposes = [purpose for purpose in step if purpose is not Purpose.NONE]
        if not purposes:
            return
        if all(purpose.only_looks for purpose in purposes):
            self.looks += 1
        else:
            self.looks = 0
        for purpose in purposes:
            if purpose is Purpose.EDIT:
                self.editing = True
            elif purpose is Purpose.CHECK and self.editing:
                self.editing = False
                self.rounds += 1

    def is_exploring(self, looks_needed: int) -> bool:
        return self.looks >= looks_needed

    def is_looping(self, rounds_needed: int) -> bool:
        """Whether one more round has started after that many."""
        return self.rounds > rounds_needed or (self.rounds == rounds_needed and self.editing)
