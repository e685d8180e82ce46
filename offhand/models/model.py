"""One model, as the endpoint serves it."""

from dataclasses import dataclass, field

from offhand.core.config import Rates
from offhand.core.names import LOCAL
from offhand.models.servers import Served
from offhand.models.vendors import Fields

UNKNOWN_WINDOW = 256_000
CHARACTERS_PER_TOKEN = 2.4  # Low, since logs and code take more tokens than prose.
RESERVED_TOKENS = 1536  # For the instructions and the answer.


@dataclass(frozen=True)
class Model:
    name: str  # What a person calls it: the alias, where there is one.
    id: str  # What the endpoint calls it.
    real: str  # The provider's model. Aliases that share it fail together.
    provider: str
    hosts: frozenset[str] = frozenset()  # Where its prompts go.
    window: int = 0  # In tokens; 0 when unknown.
    max_output: int = 0
    rates: Rates | None = None
    known: bool = True  # False for a name that only the caller gave, which may be any text.
    served: Served | None = None  # On a server that the user runs.
    thinking_off: Fields = field(default_factory=dict, compare=False)
    other_region: str = ""  # What to set if its key is refused.

    @property
    def cheap_to_try(self) -> bool:
        return True

    @property
    def is_local(self) -> bool:
        return self.hosts == {LOCAL}

    @property
    def capacity(self) -> int:
        """Characters of material that one request can hold."""
        window = self.window or UNKNOWN_WINDOW
        return int(max(window - RESERVED_TOKENS, window / 2) * CHARACTERS_PER_TOKEN)
