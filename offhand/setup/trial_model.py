"""The trial's tiny model, as a LiteLLM provider. LiteLLM's own Python imports a copy of this file."""

import asyncio
import os
from typing import Any

import litellm  # type: ignore[import-not-found]
import mistralrs  # type: ignore[import-not-found]

MAX_TOKENS = 400  # It writes about 25 a second, and may never stop by itself.


class TinyModel(litellm.CustomLLM):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        weights = mistralrs.Which.Plain(model_id=os.environ["TRIAL_MODEL_FOLDER"], dtype=mistralrs.ModelDType.F32)
        self.runner = mistralrs.Runner(which=weights, token_source="none")

    async def acompletion(self, messages: list[dict[str, Any]], optional_params: dict[str, Any], **_: Any) -> Any:
        request = mistralrs.ChatCompletionRequest(
            model="default",
            messages=[{"role": message["role"], "content": message["content"]} for message in messages],
            max_tokens=min(optional_params.get("max_tokens") or MAX_TOKENS, MAX_TOKENS),
            top_k=1,  # The likeliest word each time, so that the trial is repeatable.
        )
        reply = await asyncio.to_thread(self.runner.send_chat_completion_request, request)
        choice = reply.choices[0]
        message = {"role": "assistant", "content": choice.message.content}
        usage = {name: getattr(reply.usage, name) for name in ("prompt_tokens", "completion_tokens", "total_tokens")}
        choices = [{"message": message, "finish_reason": choice.finish_reason}]
        return litellm.ModelResponse(choices=choices, usage=usage)


handler = TinyModel()
