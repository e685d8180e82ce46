"""`delegate` without files: route the task, and work down the chain until a model answers."""

from offhand.core.call import Call, tokens
from offhand.core.finding import Finding
from offhand.core.receipt import Receipt
from offhand.core.status import Status
from offhand.models.chain import work_down
from offhand.models.lanes import models_for
from offhand.models.model import Model
from offhand.models.model_client import client_of
from offhand.models.routing import lane_for


async def ask(call: Call, task: str) -> Receipt:
    """Return a model's answer to the task, signed with who gave it."""
    messages = [{"role": "user", "content": task}]

    async def attempt(model: Model, _: list[Finding]) -> str:
        completion = await client_of(call).complete(call, model, messages)
        return completion.text

    lane = lane_for(call.request)
    models = await models_for(call, lane, tokens(task))
    answered = await work_down(call, models, attempt)
    return Receipt(Status.OK, answer=answered.value, footer=[lane.signature(answered)])
