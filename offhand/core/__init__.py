"""The shared words: Request, Call, Receipt, errors, settings, the ledger, storage. Standard library only."""
