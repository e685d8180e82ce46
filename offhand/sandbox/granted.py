"""What a person's grant opens to runs of the check: ports, variables and paths."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.project.consent import Grant
from offhand.sandbox.private_copy import Copy
from offhand.secrets.mask_exposed import Exposed

PYTHON = f"'{os.path.realpath(sys.executable)}'"  # It opens the granted ports inside the sandbox.
MASKED_BYTES = 200_000  # Of the shown files, small ones first. More than that is data, and no settings.


class Granted:
    def __init__(self, copy: Copy, grant: Grant) -> None:
        self.copy = copy
        self.root = copy.project.users_root
        self.grant = grant
        self.ports = grant.ports
        self.variables = {name: os.environ[name] for name in grant.env if name in os.environ}
        self.unset = [name for name in grant.env if name not in os.environ]

    @cached_property
    def paths(self) -> dict[Path, Path]:
        """Each place at which the user finds a shown file or folder, with what is really there."""
        main = self.copy.project.checkouts[self.copy.project.root]
        found: dict[Path, Path] = {}
        for place in sorted(map(Path, self.grant.show)):
            source = place.resolve()
            if str(source) not in self.grant.show or self.root.is_relative_to(source):
                raise DelegateError(f"`--show {place}` now leads elsewhere, or holds this project. Revoke that grant.")
            if place.is_relative_to(main) and not place.is_relative_to(self.root):
                place = self.root / place.relative_to(main)
                if place.exists() and place.resolve() == place:  # A worktree may have one of its own.
                    source = place
            found.update(self._parts_to_show(place, source) if source.exists() else ())
        return found

    def _parts_to_show(self, place: Path, source: Path) -> Iterator[tuple[Path, Path]]:
        """Yield a place with its source, or only those parts of it that would hide no file that a worker may change."""
        if not place.is_relative_to(self.root):
            yield place, source
            return
        name = place.relative_to(self.root).as_posix()
        if (self.copy.root / name).is_symlink():  # Its target has a grant of its own.
            return
        own = (file for file in self.copy.names if f"{file}/".startswith(f"{name}/"))
        if not any(file in self.copy.selection.unignored or file in self.copy.named for file in own):
            yield place, source
        elif source.is_dir():
            for part in source.iterdir():
                if not part.is_symlink():
                    yield from self._parts_to_show(place / part.name, part)

    def mounts(self, mounted: Sequence[str]) -> list[str]:
        """Return the bubblewrap options that show the paths. A link in what is `mounted` already is there."""
        options: list[str] = []
        outer = [*map(Path, mounted), *self.paths]
        for place, source in self.paths.items():
            if place == source or not any(map(place.parent.is_relative_to, outer)):
                options += ["--ro-bind", str(source), str(place)]
        return options

    def not_shown(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if not any(map((self.root / name).is_relative_to, self.paths))]

    def hide(self, output: str) -> str:
        """Return a run's output without the values that the variables and the paths expose."""
        return self._exposed.hide(output) if self.variables or self.paths else output

    @cached_property
    def _exposed(self) -> Exposed:
        texts = [f"{name}={value}" for name, value in self.variables.items()]
        files = [file for source in self.paths.values() for file in [source, *source.rglob("*")] if file.is_file()]
        room = MASKED_BYTES
        for file in sorted(files, key=os.path.getsize):
            with suppress(OSError), open(file, errors="replace") as stream:
                texts.append(stream.read(room))
                room -= len(texts[-1])
        return Exposed(texts, "\n".join(f"{name}\n{text}" for name, text in self.copy.first_texts()))
