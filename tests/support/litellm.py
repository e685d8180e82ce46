"""The real LiteLLM proxy, installed once, before a scripted provider or the tiny real model."""

import functools
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.storage import data_dir, private_dir
from offhand.setup import environments, providers, proxy, stored, trial
from support.platforms import move_home
from support.programs import CACHE, unavailable

PROVIDER_KEY = "made-up-provider-key"
# Every install in the tests shares these. setup.sh and test.sh name their uv in UV.
INSTALLER_VARIABLES = {
    "UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR") or str(CACHE / "uv"),
    "HF_HOME": str(CACHE / "models"),
}


def _installed(install):
    """Run one of setup's own installers on the shared cache, one test process at a time."""
    with pytest.MonkeyPatch.context() as patch, FileLock(private_dir(CACHE) / "litellm.lock"):
        for name, value in (INSTALLER_VARIABLES | {"XDG_DATA_HOME": str(CACHE)}).items():
            patch.setenv(name, value)
        try:
            return install()
        except DelegateError as error:
            unavailable(f"LiteLLM or the tiny model cannot be had: {error}")


@functools.cache
def model_folder():
    return _installed(trial.fetch_model)


def link_litellm():
    """Give the current home the shared LiteLLM. One of its own would spend half a minute compiling it."""
    _installed(environments.install_litellm)
    (private_dir(data_dir()) / "litellm").symlink_to(CACHE / "offhand/litellm")


def share_litellm():
    """The shared LiteLLM, and a free port for it."""
    link_litellm()
    stored.update(config.config_file(), {"proxy_port": trial.free_port()})


def configure_before(provider):
    """What setup writes for a DeepSeek key, with the scripted provider as DeepSeek."""
    keys = {"DEEPSEEK_API_KEY": PROVIDER_KEY, "DEEPSEEK_API_BASE": provider.url}
    stored.update(stored.keys_file(), keys)
    stored.write_litellm_file(providers.litellm_config(providers.hosted_deployments(keys)))


@contextmanager
def real_proxy(configure):
    """Run a proxy in a home of its own, where `configure` writes its files, as the endpoint for the block.

    It yields the variables that name it. A fixture that outlives one test sets them again in each.
    """
    _installed(environments.install_litellm)  # While the way out is still open.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        with _home(Path(folder)):
            share_litellm()
            configure()
            stored.ensure_master_key()
            settings = config.load()
            variables = {"DELEGATE_BASE_URL": settings.url, "DELEGATE_API_KEY": config.master_key_file().read_text()}
            proxy.start(settings)
        try:
            for name, value in variables.items():
                patch.setenv(name, value)
            yield variables
        finally:
            with _home(Path(folder)):
                proxy.stop()


@contextmanager
def _home(folder):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("DELEGATE_", "XDG_"))]:
            patch.delenv(name)
        move_home(patch, folder)
        patch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{trial.free_port()}")  # No mistake can reach a real provider.
        patch.setenv("NO_PROXY", "127.0.0.1")
        yield


def litellm_before(provider):
    """`with litellm_before(provider):` sends all five aliases through LiteLLM, to `provider` as "deepseek-flash"."""
    return real_proxy(lambda: configure_before(provider))


def tiny_model():
    """`with tiny_model():` makes the tiny real model the endpoint's only alias, `flash`."""
    folder = model_folder()
    return real_proxy(lambda: trial.configure(folder))
