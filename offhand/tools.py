"""From a request to the code that does it, for the server and the command line alike. Each part loads on first use."""

from dataclasses import replace

from offhand.core import ledger
from offhand.core.call import Call
from offhand.core.errors import not_installed
from offhand.core.receipt import Receipt
from offhand.core.request import Tool


async def run(call: Call) -> Receipt:
    try:
        return await _run(call)
    except ModuleNotFoundError as error:
        raise not_installed(error) from None


async def _run(call: Call) -> Receipt:
    match call.request.tool:
        case Tool.DELEGATE:
            return await ledger.recorded(call, _delegate(call))
        case Tool.RESEARCH:
            from offhand.research.research import research

            return await ledger.recorded(call, research(call))
        case Tool.IMPLEMENT:
            from offhand.implement.implement import implement

            return await implement(call)
        case _:
            from offhand.reports.savings_text import report

            return await report(call.settings)


async def _delegate(call: Call) -> Receipt:
    call.request.validate()
    if call.request.files or call.request.context or call.request.out:
        from offhand.delegate.delegate import run_chore

        return await run_chore(call)
    from offhand.models.plain_task import ask
    from offhand.secrets.mask import Masks

    masks = Masks()
    receipt = await ask(call, masks.hide_task(call.request.task))
    return replace(receipt, answer=masks.reveal_given(receipt.answer))
