"""A quicker import of the MCP SDK. Call `begin` before that import, and `end` once the server is built."""

import gc


def begin() -> None:
    gc.disable()  # The import makes many objects and no garbage. Collecting meanwhile is a tenth of start-up.
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True  # Of the SDK's hundreds of message types, build only those in use.


def end() -> None:
    gc.freeze()
    gc.enable()
