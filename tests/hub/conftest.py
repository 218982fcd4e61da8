import pytest

from tests.hub.stand_in import TOKEN, Hub
from tests.start.conftest import lead, stored

__all__ = ["lead", "stored"]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        monkeypatch.setattr("keepset.downloading.user_cache_path", lambda _: tmp_path / "cache")
        monkeypatch.setattr("huggingface_hub.constants.HF_TOKEN_PATH", str(tmp_path / "token"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        monkeypatch.setattr("inputs.hub.client.PAUSE_S", 0)
        monkeypatch.chdir(tmp_path)
        yield server
        server.shutdown()
