"""`delegate` with files: read the inputs, then answer about them or write each target."""

from pathlib import Path

from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.core.finding import doubt
from offhand.core.receipt import Receipt
from offhand.core.request import Request
from offhand.core.status import Status
from offhand.core.wording import some
from offhand.delegate.asking import Asker
from offhand.delegate.inputs import Inputs, read_inputs
from offhand.project import consent
from offhand.project.cited_text import checked_against
from offhand.project.rules import open_project

ANSWER_CHARS = 4000  # For the estimate of a cost.


async def run_chore(call: Call) -> Receipt:
    request = call.request
    if request.kind and not request.out:
        raise DelegateError('`kind` says how files are written, so it needs `out`. ["{path}"] edits in place.')
    paths = [*request.files, *request.context, *request.out]
    if paths == ["-"] and request.stdin is not None:
        return await _answer(call, await read_inputs(None, request))
    project = await open_project(call.settings, _folder(request, Path(paths[0])), write=bool(request.out))
    inputs = await read_inputs(project, request)
    if not request.out:
        return await _answer(call, inputs)
    from offhand.delegate.writing_all import write_all

    return await write_all(call, project, inputs)


def _folder(request: Request, first: Path) -> Path:
    """Return the folder to work in. Where a client starts the server outside any project, an absolute path tells."""
    if first.is_absolute() and not consent.covers(request.folder):
        return next(filter(first.resolve().is_relative_to, consent.allowed()), request.folder)
    return request.folder


async def _answer(call: Call, inputs: Inputs) -> Receipt:
    asker = await Asker.for_call(call, inputs.task)
    files = inputs.read.values()
    names = [file.name for file in files]
    material = "".join(file.block for file in files)
    call.budget.require(await asker.estimate(names, [len(material)], ANSWER_CHARS))
    answer = await asker.answer(material, names, asker.capacity)
    for file in files:
        call.credit_read(file.shown, file.name)
    notes = [some(list(asker.signatures), 3)]
    if inputs.unreadable:
        notes.append(f"not read: {some(list(inputs.unreadable.values()), 3)}")
    answer, doubts = checked_against(answer, {file.name: file.shown for file in files}, asker.task)
    answer = inputs.masks.reveal_given(answer)
    if inputs.withheld:
        return Receipt(
            Status.PARTIAL, inputs.withheld_note, answer=answer, findings=list(map(doubt, doubts)), footer=notes
        )
    return Receipt(Status.OK, answer=answer, findings=list(map(doubt, doubts)), footer=notes)
