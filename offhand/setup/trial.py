"""Without a key or a local server: one real call, through a throw-away proxy, to a tiny real model."""

import os
import random
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.process import child_environment, home_variables
from offhand.core.storage import config_dir, data_dir
from offhand.setup import environments, probing, providers, proxy, stored
from offhand.setup.terminal import step

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = "Write a one-sentence thank-you note to a colleague who fixed a bug."
# File by file, since not every mirror of the hub can list a model's files.
_DOWNLOAD = f"""
import os
from huggingface_hub import hf_hub_download
for name in "config.json generation_config.json tokenizer.json tokenizer_config.json model.safetensors".split():
    print(os.path.dirname(hf_hub_download("{MODEL}", name, token=False)))
"""


def fetch_model() -> str:
    environments.install_litellm()
    environments.install_beside_litellm("mistralrs>=0.9.5", "the trial model's runtime")
    with step(f"Fetching {MODEL} (270 MB)"):
        folders = environments.run_installer(environments.litellm_python(), "-IXutf8", "-c", _DOWNLOAD)
    return folders.splitlines()[-1]


def configure(model_folder: str) -> None:
    """Have the managed proxy of the current home serve the tiny model as `flash`."""
    deployment = providers.free_deployment("flash", f"trial/{MODEL}", "http://127.0.0.1", window=8192)
    handlers = {"custom_provider_map": [{"provider": "trial", "custom_handler": "trial_model.handler"}]}
    stored.write_litellm_file(providers.litellm_config([deployment], litellm_settings=handlers))
    # Its threads spin while they wait, so on a busy machine several are far slower than one.
    stored.update(stored.keys_file(), {"TRIAL_MODEL_FOLDER": model_folder, "RAYON_NUM_THREADS": "1"})
    shutil.copy(Path(__file__).with_name("trial_model.py"), config_dir())


def free_port() -> int:
    """Return a port that nothing listens on."""
    # Below those that the system hands out, since another program could be given one while LiteLLM starts.
    for port in random.sample(range(20000, 32000), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise DelegateError("No port on 127.0.0.1 can be opened.")


@contextmanager
def _scratch_home() -> Iterator[None]:
    """Switch to temporary settings, ledger and proxy, so that the tiny model is never given a real chore."""
    real = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        scratch = child_environment() | home_variables(Path(home))
        scratch.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        scratch["XDG_DATA_HOME"] = str(data_dir().parent)  # LiteLLM and the model stay where they are.
        os.environ.clear()
        os.environ.update(scratch)
        try:
            yield
        finally:
            proxy.stop()
            os.environ.clear()
            os.environ.update(real)


def run() -> None:
    model_folder = fetch_model()
    with _scratch_home():
        configure(model_folder)
        stored.ensure_master_key()
        stored.update(config.config_file(), {"proxy_port": free_port(), "proxy_idle_minutes": 5})
        with step("Starting LiteLLM (the first start can take a minute)"):
            proxy.start(config.load())
        print(f"\nTask: {TASK}\n")
        probing.require(probing.own_server(), "--task", TASK)
        print(f"\nIts ledger line: {config.load().ledger.read_text(encoding='utf-8')}")
