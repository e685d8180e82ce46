"""One model, as the endpoint serves it."""

from dataclasses import dataclass, field

from offhand.core.config import Rates
from offhand.core.names import LOCAL, TOKEN_BYTES
from offhand.models.servers import Served
from offhand.models.vendors import Fields

UNKNOWN_WINDOW = 256_000
RESERVED_TOKENS = 1536  # For the instructions and the answer.
MATERIAL_SHARE = 0.6  # Of the rest of the window. Logs and code take more tokens than the estimate.


@dataclass(frozen=True)
class Model:
    name: str  # What a person calls it: the alias, where there is one.
    id: str  # What the endpoint calls it.
    real: str  # The provider's model. Aliases that share it fail together.
    provider: str
    hosts: frozenset[str]  # Where its prompts go.
    window: int = 0  # In tokens; 0 when unknown.
    max_output: int = 0
    rates: Rates | None = None
    known: bool = True  # False for a name that only the caller gave, which may be any text.
    served: Served | None = None  # On a server that the user runs.
    thinking_off: Fields = field(default_factory=dict)
    other_region: str = ""  # What to set if its key is refused.
    cheap_to_try = True

    @property
    def is_local(self) -> bool:
        return self.hosts == {LOCAL}

    @property
    def capacity(self) -> int:
        """Return the characters of material that one request can hold."""
        window = self.window or UNKNOWN_WINDOW
        return int(max(window - RESERVED_TOKENS, window / 2) * MATERIAL_SHARE * TOKEN_BYTES)
