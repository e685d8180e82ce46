"""What the clients' hooks say to an agent.

A hook runs around most tool calls and mostly has nothing to say, for which it has 25 ms. So Python starts without
`site`, and a hook imports little more than `json` until it knows that there may be work to do.
"""


def load_libraries() -> None:
    """Make the installed libraries importable."""
    import site

    site.main()
