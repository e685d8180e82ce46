"""Who does the work: a model in the tool loop, or a command-line program."""
