"""What the ledger says: the savings, as text and as a page."""
