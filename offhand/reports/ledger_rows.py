"""A line of a ledger: of version 1 or 2, or Cheaplane's."""

from contextlib import suppress
from typing import Annotated, Literal

import msgspec

from offhand.core.call import Billing, Usage
from offhand.core.config import Settings
from offhand.core.credit import TOKEN_BYTES, Credit, spared
from offhand.core.ledger import BY_THE_MOD, TRIALS
from offhand.reports.totals import Totals
from offhand.reports.transcripts.rows import LARGEST, LATEST_TIME, Count, mended

Amount = Annotated[float, msgspec.Meta(ge=0, le=LARGEST)]
Time = Annotated[float, msgspec.Meta(ge=0, le=LATEST_TIME)]


class LedgerRow(msgspec.Struct, gc=False):
    v: Literal[1, 2]
    ts: Time
    kind: str
    ok: bool
    read_tok: Count
    written_tok: Count
    avoided_usd: Amount
    overhead_usd: Amount
    spent_usd: Amount
    models: list[Usage]
    seconds: Amount = 0
    reply_tok: Count = 0
    turns: Count = 0
    job: str = ""
    sooner: bool = False

    @property
    def moment(self) -> float:
        """Return the time by which a transcript shows the call: its start, or for the mod's work its end."""
        return self.ts if self.kind in BY_THE_MOD else self.ts - self.seconds

    def credit(self, kind: str) -> Credit:
        done = Credit(self.turns, self.read_tok, self.written_tok)
        return done if self.v == 1 else spared(kind, done, self.reply_tok)

    def totals(self, undone: bool) -> Totals:
        """Return the row's figures as they were recorded, by the defaults of the time."""
        if self.kind in TRIALS:  # They cost money, but are no calls of a tool.
            return Totals(spent_usd=self.spent_usd)
        totals = Totals(1, int(not self.ok), int(undone), overhead_usd=self.overhead_usd, spent_usd=self.spent_usd)
        for worker in self.models:
            if worker.unpriced and worker.billing == Billing.PAID:
                totals.unpriced = 1
        if not undone:
            credit = self.credit(self.kind)
            totals.offloaded_tokens = credit.read + credit.written
            totals.avoided_usd = self.avoided_usd
        return totals


class UndoRow(msgspec.Struct):
    v: Literal[2]
    ts: Time
    kind: Literal["undo"]
    job: str


class _CheaplaneRow(msgspec.Struct):
    ts: Time
    alias: str
    task_chars: Count
    out_chars: Count
    in_tok: Count | None = None
    out_tok: Count | None = None


_decode_row = msgspec.json.Decoder(LedgerRow, strict=False).decode  # Another program may have written 1 as 1.0.
_decode_undo = msgspec.json.Decoder(UndoRow).decode
_decode_cheaplane = msgspec.json.Decoder(_CheaplaneRow, strict=False).decode


def parse(line: bytes, settings: Settings) -> LedgerRow | UndoRow | None:
    """Return a line's row, or None if it is unreadable."""
    row = _decoded(line)
    if isinstance(row, _CheaplaneRow):
        return _from_cheaplane(row, settings)
    if isinstance(row, LedgerRow):
        for worker in row.models:
            if worker.billing == Billing.LOCAL:  # Version 1 called a local model's requests unpriced.
                worker.unpriced = 0
    return row


def _decoded(line: bytes) -> LedgerRow | UndoRow | _CheaplaneRow | None:
    with suppress(ValueError, RecursionError):
        return _decode_row(line)
    with suppress(ValueError, RecursionError):
        line = mended(line)
    for decode in (_decode_cheaplane, _decode_undo, _decode_row):
        with suppress(ValueError, RecursionError):
            return decode(line)
    return None


def _from_cheaplane(row: _CheaplaneRow, settings: Settings) -> LedgerRow:
    """Return a row of Cheaplane's as one of ours."""
    # It takes only pasted input and records no price, so each of its calls is all overhead.
    typing = row.task_chars * settings.premium_output_usd
    reading = row.out_chars * settings.premium_input_usd
    usage = Usage(row.alias, Billing.PAID, requests=1, unpriced=1, in_tok=row.in_tok or 0, out_tok=row.out_tok or 0)
    return LedgerRow(
        v=1,
        ts=row.ts,
        kind="pasted",
        ok=True,
        read_tok=0,
        written_tok=0,
        avoided_usd=0,
        overhead_usd=(typing + reading) / TOKEN_BYTES / 1e6,
        spent_usd=0,
        models=[usage],
    )
