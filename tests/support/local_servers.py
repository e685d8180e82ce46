"""Make the scripted endpoint behave as a server that people run themselves."""

import threading

from support.provider import say

CHARACTERS_PER_TOKEN = 2.5


class Ollama:
    """It loads a model on demand, cuts a long prompt without a word, and notes how many requests come at once."""

    def __init__(self, provider, window=4096, models=None, reply="ok"):
        self.window = window
        self.reply = reply
        self.loaded = []
        self.read = []  # What the model saw of each prompt.
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        rows = models or [{"name": "small:latest"}]
        provider.models = [row["name"] for row in rows]
        provider.pages = {
            "/api/tags": {"models": rows},
            "/api/ps": lambda _: {"models": [{"name": name, "context_length": window} for name in self.loaded]},
            "/api/generate": lambda posted: self.loaded.append(posted["model"]) or {},
            "/api/show": lambda posted: next(row for row in rows if row["name"] == posted["model"]).get("shown", {}),
        }
        provider.play(self.answer)

    def answer(self, request):
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        text = request.text
        if len(text) / CHARACTERS_PER_TOKEN > self.window:
            text = text[-int((self.window // 2 + 2) * CHARACTERS_PER_TOKEN) :]
        self.read.append(text)
        reply = self.reply(request) if callable(self.reply) else self.reply
        with self._lock:
            self._at_once -= 1
        return say(reply, usage={"prompt_tokens": int(len(text) / CHARACTERS_PER_TOKEN), "completion_tokens": 5})


def llama_cpp(provider, window, slots=4, tools=True):
    provider.models = [{"id": "small.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": window}}]
    provider.pages = {"/props": {"total_slots": slots, "chat_template_caps": {"supports_tools": tools}}}


def lm_studio(provider, window, slots=4):
    instance = {"config": {"context_length": window, "parallel": slots}}
    provider.models = ["small"]
    provider.pages = {"/api/v1/models": {"models": [{"key": "small", "type": "llm", "loaded_instances": [instance]}]}}


def vllm(provider, window):
    provider.models = [{"id": "small", "owned_by": "vllm", "max_model_len": window}]
