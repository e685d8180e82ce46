"""The managed proxy's process. LiteLLM's own Python runs this file, so it cannot import offhand."""

import argparse
import hmac
import os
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


class Front:
    """Stands before LiteLLM's ASGI app. It proves who it is, and knows how long it has been idle."""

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
    """LiteLLM would list a model whose key is missing, and even send it prompts."""

    def has_key(deployment: Message) -> bool:
        key = str(deployment["litellm_params"].get("api_key"))
        if not key.startswith("os.environ/"):
            return True
        return bool(os.getenv(key.removeprefix("os.environ/")))

    with config.open("rb") as file:
        content = yaml.safe_load(file)
    content["model_list"] = list(filter(has_key, content["model_list"]))
    if not content["model_list"]:
        raise SystemExit(f"No model in {config} has its key. Run `offhand setup`.")
    return yaml.safe_dump(content)


def watch(server: uvicorn.Server, front: Front, idle_seconds: float) -> None:
    """Stop after an idle spell, or once the lease file has been deleted."""
    while os.path.exists("lease"):  # In the working folder.
        if not server.started:
            front.last_used = time.monotonic()
        if not front.in_flight and time.monotonic() - front.last_used > idle_seconds:
            server.should_exit = True  # uvicorn still finishes a request that slips in.
        time.sleep(0.25)
    server.should_exit = True
    time.sleep(GRACE_SECONDS if server.started else 0)
    os._exit(0)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    for name in ("config", "served", "keys", "master_key"):
        parser.add_argument(name, type=Path)
    parser.add_argument("port", type=int)
    parser.add_argument("idle_minutes", type=float)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    os.umask(0o077)
    lock = FileLock("lock", timeout=GRACE_SECONDS)
    lock.acquire()  # Until this process ends, however it ends.
    master_key = args.master_key.read_text().strip()
    if args.keys.exists():
        os.environ.update(tomllib.loads(args.keys.read_text(encoding="utf-8-sig")))
    args.served.write_text(without_keyless_models(args.config))
    os.environ.update(
        LITELLM_MASTER_KEY=master_key,
        CONFIG_FILE_PATH=str(args.served),
        LITELLM_MODE="PRODUCTION",  # Otherwise it loads any .env above its own folder.
        LITELLM_LOCAL_MODEL_COST_MAP="True",  # Otherwise it fetches these tables from the internet.
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
        LITELLM_TELEMETRY_DISABLED="True",
        DISABLE_ADMIN_UI="True",
    )
    front = Front(master_key, args.port)
    config = uvicorn.Config(front, "127.0.0.1", args.port, interface="asgi3", lifespan="on", access_log=False)
    server = uvicorn.Server(config)
    idle_seconds = args.idle_minutes * 60
    threading.Thread(target=watch, args=(server, front, idle_seconds), daemon=True).start()
    server.run()
    os._exit(0)  # LiteLLM has shut down. Unloading it would keep the lock for seconds more.


if __name__ == "__main__":
    main()
