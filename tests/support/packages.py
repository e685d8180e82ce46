"""Real Python projects for the tests and benchmarks: source packages, fetched once and kept in the cache."""

import subprocess
import sys
import tarfile

from filelock import FileLock

from support.programs import _REAL_ENV, CACHE, unavailable

DJANGO = "django==5.2.7"


def source_package(requirement):
    """The unpacked source of `name==version`. It is shared, so copy it before changing it."""
    folder = CACHE / "sources" / requirement
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "unpacked").exists():
            download = [sys.executable, "-m", "pip", "download", "--no-cache-dir", "--no-deps", "--dest", folder]
            only_source = ["--no-binary", requirement.partition("==")[0]]
            done = subprocess.run([*download, *only_source, requirement], env=_REAL_ENV, capture_output=True, text=True)
            if done.returncode:
                unavailable(f"pip could not fetch {requirement}: {done.stderr[-500:]}")
            with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
                archive.extractall(folder / "tree", filter="data")
            (folder / "unpacked").touch()
    return next((folder / "tree").iterdir())
