"""Fixed names that the hooks share with modules too slow for them to import."""

WORKER_MARK = "OFFHAND_WORKER"  # Set for a CLI worker, so that it cannot call offhand again.
LOCAL = "this machine"  # Where the text for a local model goes.
TOKEN_BYTES = 4  # The one estimate, and the ledger's unit. Reports fit their own to each conversation.
# In every reminder. The description of `delegate` says how small.
WHEN_NOT_TO = "Never read a file and then delegate it. Do small jobs yourself."
