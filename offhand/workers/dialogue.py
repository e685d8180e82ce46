"""A model's messages, kept within its window."""

from offhand.core.names import TOKEN_BYTES
from offhand.models.chat_request import Message

# In characters. Every turn pays for the whole conversation again, so a wider window is not filled.
MOST_CAPACITY = 100_000 * TOKEN_BYTES
DROPPED = "\n[the rest was dropped to make room: ask again for the part that you need]"
_KEPT_START = 100  # Of an old result. It says whether an edit or a command worked.


class Dialogue:
    """Messages are only appended until the window is near, and then half go at once. Providers' caches hold between."""

    def __init__(self, system: str) -> None:
        self.system: Message = {"role": "system", "content": system}
        self.turns: list[list[Message]] = []  # Each is a message, and the results of its tool calls.

    @property
    def messages(self) -> list[Message]:
        return [self.system, *(message for turn in self.turns for message in turn)]

    @property
    def size(self) -> int:
        return _size(self.messages)

    def tell(self, text: str) -> None:
        self.turns.append([{"role": "user", "content": text}])

    def fit(self, capacity: int) -> None:
        """If it is beyond this size, drop old results, and then the oldest calls. All but tool turns stay."""
        if self.size <= capacity:
            return
        room = max(capacity - _size([self.system, *self.turns[0]]), capacity // 4)
        kept: list[list[Message]] = []
        used = 0
        for asked, *results in reversed(self.turns):
            for_results = room // 3 if kept else room * 3 // 4
            for result in results:
                length = max(for_results - used, _KEPT_START)
                if len(result["content"]) > length + len(DROPPED):
                    result["content"] = result["content"][:length] + DROPPED
                used += _size([result])
            used += _size([asked])
            if not kept or not results or used < room // 2:
                kept.append([asked, *results])
        self.turns = kept[::-1]


def _size(messages: list[Message]) -> int:
    return len(str(messages))
