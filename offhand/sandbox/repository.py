"""The copy's throw-away git repository: one commit of the starting state, and nothing else of the user's but names.

Git makes a template before any command has run. Commands get copies of that, which offhand only moves and deletes.
"""

import asyncio
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wcmatch import glob

from offhand.core import running
from offhand.core.errors import DelegateError
from offhand.core.shelf import Shelf
from offhand.core.storage import private_dir, remove
from offhand.core.wording import brief
from offhand.project.checkouts import project_of
from offhand.project.git import git
from offhand.project.rules import Project

# Each project's latest commit, so that the next job need only compress the files that have changed since.
_STORES = Shelf("objects", keep_days=14)
_SETTINGS = b"[user]\nname = offhand\nemail = offhand@example.invalid\n"
_ORIGIN = "refs/remotes/origin/"
_GIT_SECONDS = 600


class Repository:
    def __init__(self, project: Project, work_tree: Path, home: Path) -> None:
        self.project_root = project.root
        self.work_tree = work_tree
        self.template = private_dir(home / "template/.git")
        self.shared = private_dir(home / "git")  # The objects and the settings, which commands only read.
        self.variables = {"GIT_CONFIG_SYSTEM": str(self.shared / "config")}  # A test that commits needs an author.
        self._store = _STORES.path(str(project_of(project.users_root)))

    async def make(self, names: Iterable[str], ignored: Iterable[str]) -> None:
        """Make the template, with a commit of these files."""
        (self.shared / "config").write_bytes(_SETTINGS)
        _STORES.prune()
        async with running.turn(self._store.name):
            os.utime(private_dir(self._store))
            await self._commit(names)
            # This drops all that the commit lacks, such as a file that an earlier job could read and this one may not.
            await self._git("repack", "-a", "-d", "-n", "--window=0")
            shutil.copytree(self._store / "pack", self.shared / "pack", ignore=shutil.ignore_patterns("*tmp*"))
        (private_dir(self.template / "objects/info") / "alternates").write_bytes(os.fsencode(self.shared.as_posix()))
        # The user's own lists of files to ignore are not there, and `node_modules/` does not match a link.
        rules = "".join(f"/{glob.escape(name, unix=True)}\n" for name in ignored)
        (private_dir(self.template / "info") / "exclude").write_bytes(os.fsencode(rules))

    async def _commit(self, names: Iterable[str]) -> None:
        """Commit the files under the user's names for their branch, their default branch and their latest tag."""
        branch, of_origin, usual, tag = await asyncio.gather(
            self._ask_about_the_project("branch", "--show-current"),
            self._ask_about_the_project("symbolic-ref", f"{_ORIGIN}HEAD"),
            self._ask_about_the_project("branch", "--format=%(refname:lstrip=2)", "--list", "main", "master"),
            self._ask_about_the_project("describe", "--tags", "--abbrev=0"),
        )
        default = of_origin.removeprefix(_ORIGIN) or usual or branch or "main"
        await self._git("init", "--template=", f"--initial-branch={branch or default}")
        await self._git("update-index", "--add", "-z", "--stdin", stdin="\0".join(names))
        commit = await self._git("commit-tree", "-m", "The starting state", await self._git("write-tree"))
        refs = {f"refs/heads/{branch or default}", f"refs/heads/{default}", _ORIGIN + default}
        await self._git("update-ref", "--stdin", stdin="".join(f"create {ref} {commit}\n" for ref in refs))
        await self._git("symbolic-ref", f"{_ORIGIN}HEAD", _ORIGIN + default)
        if tag:
            await self._git("tag", "-m", tag, "--", tag)

    async def _ask_about_the_project(self, *arguments: str) -> str:
        """Return the first line that git prints in the user's project, or nothing where it has no answer."""
        done = await git(*arguments, cwd=self.project_root)
        return os.fsdecode(done.stdout).partition("\n")[0]

    async def _git(self, *arguments: str, stdin: str = "") -> str:
        """Run git on the template, without the user's settings, and return what it prints."""
        variables = self.variables | {
            **dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(self.shared)),
            "GIT_DIR": self.template.as_posix(),  # Unless it ends in /.git, git makes a bare repository.
            "GIT_OBJECT_DIRECTORY": str(self._store),
        }
        given = os.fsencode(stdin)
        done = await git(*arguments, cwd=self.work_tree, stdin=given, timeout=_GIT_SECONDS, variables=variables)
        if done.code != 0:
            remove(self._store)  # It may be what is damaged.
            raise DelegateError(f"git cannot make the copy's repository: {brief(done.text) or 'it timed out'}")
        return done.stdout.decode(errors="replace").strip()

    @contextmanager
    def inside(self, kept_at: Path) -> Iterator[None]:
        """Make the repository at `kept_at`, or else a clean one, the copy's .git while one command runs."""
        # At any other time a program could meet it, and read there the secrets that are masked in its files.
        place = self.work_tree / ".git"
        if not os.path.lexists(kept_at):
            shutil.copytree(self.template, kept_at)
        remove(place)
        kept_at.rename(place)
        try:
            yield
        finally:
            self.work_tree.chmod(0o755)  # The command may have locked it.
            with suppress(OSError):
                place.rename(kept_at)
            remove(place)
