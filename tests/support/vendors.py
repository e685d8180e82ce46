"""The scripted endpoint, answering in Anthropic's, Gemini's or OpenAI's newer format where LiteLLM asks in it."""

import json

from support.provider import Provider, Raw


class Vendors(Provider):
    def reply_to(self, request, reply):
        reply = super().reply_to(request, reply)
        if "contents" in request.body:
            request.body["model"] = request.path.rpartition("/")[2].partition(":")[0]
        if reply.status != 200:
            return reply
        message = reply.body["choices"][0]["message"]
        calls = [call["function"] for call in message.get("tool_calls", [])]
        if request.path.endswith("/messages"):
            return Raw(_anthropic(message["content"], calls))
        if request.path.endswith("/responses"):
            return Raw(_responses(message["content"], calls))
        if "contents" in request.body:
            return Raw(_gemini(message["content"], calls))
        return Raw(reply.body | {"service_tier": "on_demand"}, headers=reply.headers)  # LiteLLM needs it of Groq.


def _anthropic(text, calls):
    uses = [{"type": "tool_use", "id": "t1", "name": c["name"], "input": json.loads(c["arguments"])} for c in calls]
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if uses else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _responses(text, calls):
    uses = [{"type": "function_call", "id": "f1", "call_id": "c1", "status": "completed", **call} for call in calls]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "id": "1",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "completed",
        "output": uses
        or [{"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": content}],
        "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    }


def _gemini(text, calls):
    uses = [{"functionCall": {"name": call["name"], "args": json.loads(call["arguments"])}} for call in calls]
    return {
        "candidates": [{"content": {"role": "model", "parts": uses or [{"text": text}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }
