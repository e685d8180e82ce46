"""The managed proxy's process. LiteLLM's own Python runs this file, so it cannot import offhand."""

import hmac
import os
import sys
import threading
import time
import tomllib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import uvicorn
import yaml
from filelock import FileLock

PROOF = "/offhand/proof/"
GRACE_SECONDS = 5  # For requests in flight, once `offhand proxy stop` has asked.
Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]


class ProxyApp:
    """A wrapper of LiteLLM's ASGI app that proves who it is, and knows how long it has been idle."""

    def __init__(self, master_key: str, port: int) -> None:
        self.master_key = master_key
        self.port = port
        self.in_flight = 0
        self.last_used = time.monotonic()

    async def __call__(self, scope: Message, receive: object, send: Send) -> None:
        from litellm.proxy.proxy_server import app  # type: ignore[import-not-found]

        if scope["type"] == "lifespan":
            await app(scope, receive, send)
            return
        self.in_flight += 1
        try:
            if scope["type"] == "http" and scope["path"].startswith(PROOF):
                await self.prove(scope["path"].removeprefix(PROOF), send)
            else:
                await app(scope, receive, send)
        finally:
            self.last_used = time.monotonic()
            self.in_flight -= 1

    async def prove(self, nonce: str, send: Send) -> None:
        # With the port in it, a listener on another port cannot pass our proof off as its own.
        challenge = f"{self.port}:{nonce}".encode()
        proof = hmac.new(self.master_key.encode(), challenge, "sha256").hexdigest().encode()
        headers = [(b"content-length", b"%d" % len(proof))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": proof})


def without_keyless_models(config: Path) -> str:
    """Return the configuration without the models whose key is missing."""

    def has_key(deployment: Message) -> bool:
        key = str(deployment["litellm_params"].get("api_key"))
        if not key.startswith("os.environ/"):
            return True
        return bool(os.getenv(key.removeprefix("os.environ/")))

    with config.open("rb") as file:
        content = yaml.safe_load(file)
    # LiteLLM would list such a model, and even send it prompts.
    content["model_list"] = list(filter(has_key, content["model_list"]))
    if not content["model_list"]:
        raise SystemExit(f"No model in {config} has its key. Run `offhand setup`.")
    return yaml.safe_dump(content)


def watch(server: uvicorn.Server, proxy_app: ProxyApp, idle_seconds: float) -> None:
    """Stop the server after an idle spell, or once the lease file has been deleted."""
    while os.path.exists("lease"):  # In the working folder.
        if not server.started:
            proxy_app.last_used = time.monotonic()
        if not proxy_app.in_flight and time.monotonic() - proxy_app.last_used > idle_seconds:
            server.should_exit = True  # uvicorn still finishes a request that slips in.
        time.sleep(0.25)
    server.should_exit = True
    time.sleep(GRACE_SECONDS if server.started else 0)
    os._exit(0)


def main() -> None:
    models_file, served_file, keys_file, master_key_file = map(Path, sys.argv[1:5])
    port = int(sys.argv[5])
    idle_seconds = float(sys.argv[6]) * 60
    os.umask(0o077)
    lock = FileLock("lock", timeout=GRACE_SECONDS)
    lock.acquire()  # Until this process ends, however it ends.
    master_key = master_key_file.read_text().strip()
    if keys_file.exists():
        os.environ.update(tomllib.loads(keys_file.read_text(encoding="utf-8-sig")))
    served_file.write_text(without_keyless_models(models_file))
    os.environ.update(
        LITELLM_MASTER_KEY=master_key,
        CONFIG_FILE_PATH=str(served_file),
        LITELLM_MODE="PRODUCTION",  # Otherwise it loads any .env above its own folder.
        LITELLM_LOCAL_MODEL_COST_MAP="True",  # Otherwise it fetches these tables from the internet.
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
        LITELLM_TELEMETRY_DISABLED="True",
        DISABLE_ADMIN_UI="True",
    )
    proxy_app = ProxyApp(master_key, port)
    config = uvicorn.Config(proxy_app, "127.0.0.1", port, interface="asgi3", lifespan="on", access_log=False)
    server = uvicorn.Server(config)
    threading.Thread(target=watch, args=(server, proxy_app, idle_seconds), daemon=True).start()
    server.run()
    os._exit(0)  # LiteLLM has shut down. Unloading it would keep the lock for seconds more.


if __name__ == "__main__":
    main()
