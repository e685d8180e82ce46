"""`delegate` with `files` or `out`: read the inputs, run the jobs, and write the receipt."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from offhand.chores.asking import Asker, Choose, block
from offhand.chores.gate import intent_of
from offhand.chores.targets import Target, plan_targets
from offhand.chores.writing import FileJob, Input, Written
from offhand.core.call import Call, Reply
from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError, Rejected
from offhand.core.storage import replace_file
from offhand.core.threads import in_thread
from offhand.core.wording import brief, some
from offhand.project import consent, records
from offhand.project.globs import expand
from offhand.project.landing import Conflict
from offhand.project.mask import Masks
from offhand.project.rules import Project, open_project
from offhand.project.text import TextFile

MAX_FILES = 1000


async def run_chore(
    call: Call,
    folder: Path,
    task: str,
    files: Sequence[str],
    out: Sequence[str],
    choose: Choose,
    named: bool,
    max_tokens: int,
) -> Reply:
    first = Path([*files, *out][0])
    if first.is_absolute() and not consent.covers(folder):  # Some clients start the server outside any project.
        folder = next((top for top in consent.allowed() if first.resolve().is_relative_to(top)), folder)
    project = await open_project(call.settings, folder, write=bool(out))
    paths, withheld = await expand(project, files)
    if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > MAX_INPUT_BYTES:
        raise DelegateError(
            f"`files` is over the limit of {MAX_FILES} files or {MAX_INPUT_BYTES // 10**6} MB. Pass less."
        )
    masks = Masks()
    inputs, unreadable = await in_thread(lambda: _read(project, paths, masks))
    if files and not inputs:
        raise DelegateError(
            " ".join(list(unreadable.values())[:3]) or f"Not read, being secret or denied: {some(withheld)}."
        )
    asker = Asker(call, task, choose, named, max_tokens)
    notes = [f"not read (secret or denied): {some(withheld)}"] * bool(withheld)
    if out:
        targets = plan_targets(project, paths, out, intent_of(task))
        return await _write(asker, project, targets, inputs, unreadable, masks, notes)
    names = [each.name for each in inputs.values()]
    material, capacity = "".join(block(each.name, each.shown) for each in inputs.values()), await asker.capacity()
    asker.afford(await asker.estimate(names, len(material) if len(material) <= capacity else 0, len(material), 4000))
    answer = await asker.answer(material, names, capacity)
    for each in inputs.values():
        call.credit_read(each.shown)
    notes += [f"not read (binary or not UTF-8): {some(list(map(project.show, unreadable)))}"] * bool(unreadable)
    return Reply(f"{answer.rstrip()}\n\n[{'; '.join([some(list(asker.signatures), 3), *notes])}]")


def _read(project: Project, paths: Sequence[Path], masks: Masks) -> tuple[dict[Path, Input], dict[Path, str]]:
    inputs, unreadable = {}, {}
    for path in paths:
        try:
            file = TextFile.read(path, project.show(path))
            inputs[path] = Input(project.show(path), file, masks.hide(file.text))
        except (DelegateError, OSError) as error:
            unreadable[path] = str(error)
    return inputs, unreadable


async def _write(
    asker: Asker,
    project: Project,
    targets: Sequence[Target],
    inputs: dict[Path, Input],
    unreadable: dict[Path, str],
    masks: Masks,
    notes: list[str],
) -> Reply:
    capacity, job_id = await asker.capacity(), records.new_job()
    failures: dict[str, str] = {}
    written: list[Written] = []
    credited: set[Path] = set()

    def fail(target: Target, error: Exception) -> None:
        label = "rejected: " if isinstance(error, Rejected) else "CONFLICT: " if isinstance(error, Conflict) else ""
        failures[target.name] = label + str(error)

    jobs, cost = [], 0.0
    for target in targets:
        try:
            if causes := [unreadable[path] for path in target.inputs if path in unreadable]:
                raise DelegateError(causes[0])
            job = await in_thread(partial(FileJob, project, target, inputs, masks, capacity))
            cost += await job.estimate(asker)
            jobs.append(job)
        except (DelegateError, OSError) as error:
            fail(target, error)
        asker.afford(cost)

    async def run(job: FileJob) -> None:
        try:
            written.append(await job.run(asker, job_id))
        except (DelegateError, OSError) as error:
            fail(job.target, error)
            return
        # An earlier version of the target is credited only when it is what the model worked from.
        for path in job.inputs.keys() - credited - ({job.path} - {job.target.source}):
            credited.add(path)
            asker.call.credit_read(inputs[path].shown)

    await asyncio.gather(*map(run, jobs))
    return _receipt(asker, job_id, sorted(written, key=lambda each: each.name), failures, notes)


def _receipt(asker: Asker, job: str, written: list[Written], failures: dict[str, str], notes: list[str]) -> Reply:
    lines = ["FAIL nothing was written"]
    if written:
        asked = len(written) + len(failures)
        count = f"{len(written)} of " * bool(failures) + f"{asked} file{'s' * (asked > 1)}"
        changes = f"+{sum(each.added for each in written)} -{sum(each.removed for each in written)} lines"
        names = [each.name + " (unchanged)" * (not each.added and not each.removed) for each in written]
        lines = [f"{'PARTIAL' if failures else 'OK'} wrote {count}, {changes}: {some(names)}"]
        called_for = dict.fromkeys(check for each in written for check in each.checks)
        ran = [check for check in called_for if any(each.checks.get(check) for each in written)]
        unchecked = {check: [each.name for each in written if each.checks.get(check) is False] for check in called_for}
        gaps = [f"{check} ({some(names, 2)})" for check, names in unchecked.items() if names]
        lines.append(f"checked: {', '.join(ran)}" + f"; could not check: {', '.join(gaps)}" * bool(gaps))
    details = [f"failed {name}: {cause}" for name, cause in sorted(failures.items())]
    details += [f"lost from {each.name}: {each.lost}" for each in written if each.lost]
    lines += [brief(detail, 400) for detail in details[:4]]
    if len(details) > 4:
        with suppress(OSError):
            replace_file(report := records.job_dir(job) / "report.md", "\n\n".join(details).encode(errors="replace"))
            lines.append(f"{len(details) - 4} more in {report}")
    signature = "; ".join(filter(None, [some(list(asker.signatures), 2), asker.call.cost, f"job {job}"]))
    return Reply("\n".join([*lines, *notes, f"[{signature}]"]), failed=not written, partial=bool(failures))
