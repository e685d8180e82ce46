"""The user's files: consent, path rules, git, patches, citations and the landing."""
