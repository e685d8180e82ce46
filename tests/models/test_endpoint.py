"""Where a request and its key go, and how long it may take."""

import socket
import time

import pytest
from support.chores import ask, ask_twice
from support.product import configure
from support.provider import Provider, Raw, refuse

from offhand.models import connections


@pytest.mark.parametrize(("end", "path"), [("/", "/v1"), ("/v1", "/v1"), ("/v1/", "/v1"), ("/api/paas/v4",) * 2])
def test_base_urls_work_however_they_end(provider, monkeypatch, end, path):
    monkeypatch.setenv("DELEGATE_BASE_URL", provider.url + end)
    ask()
    assert provider.requests[0].path == f"{path}/chat/completions"


def test_the_deadline_is_for_the_whole_request(provider, monkeypatch):
    def drip(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
        for _ in range(9999):
            request.handler.wfile.write(b" ")
            time.sleep(0.1)

    monkeypatch.setenv("DELEGATE_TIMEOUT", "1.5")
    provider.play(drip)
    assert "no answer within 1.5 s" in ask(model="flash").text


def test_the_key_is_sent_without_its_line_end(provider, monkeypatch):
    monkeypatch.setenv("DELEGATE_API_KEY", "made-up-key-123\n")
    ask()
    assert provider.requests[0].headers["Authorization"] == "Bearer made-up-key-123"


def test_the_key_is_never_shown(provider, monkeypatch):
    monkeypatch.setenv("DELEGATE_API_KEY", "made-up-key-123\n")
    provider.play(refuse(401, "bad key made-up-key-123"))
    text = ask().text
    assert "bad key" in text
    assert "made-up-key" not in text


def test_a_redirect_is_not_followed(provider):
    with Provider() as other:
        provider.play(Raw({}, 302, {"Location": other.url}))
        assert "redirects are not followed" in ask().text
    assert not other.requests
    assert not other.gets


def test_a_local_endpoint_is_not_reached_through_a_proxy(provider, monkeypatch):
    with Provider() as other:
        for name in ("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        assert not ask().failed
    assert not other.requests
    assert not other.gets


def test_a_stored_key_does_not_follow_a_variable_to_another_endpoint(provider):
    configure('base_url = "https://gateway.example"\napi_key = "for-the-gateway"')
    ask()
    assert "Authorization" not in provider.requests[0].headers


def test_a_query_in_the_base_url_is_kept(provider, monkeypatch):
    monkeypatch.setenv("DELEGATE_BASE_URL", f"{provider.url}/openai/v1?api-version=preview")
    ask()
    assert provider.requests[0].path == "/openai/v1/chat/completions?api-version=preview"


def test_a_base_url_that_lacks_its_version_gets_it(provider, monkeypatch):
    monkeypatch.setenv("DELEGATE_BASE_URL", f"{provider.url}/api")
    provider.pages = {"/api/models": refuse(404)}
    ask()
    assert provider.requests[0].path == "/api/v1/chat/completions"


def callers(provider):
    return [request.handler.client_address for request in provider.requests]


def test_requests_in_a_row_share_a_connection(provider, monkeypatch):
    monkeypatch.setattr(connections, "REUSE_SECONDS", 600)
    ask_twice()
    first, second = callers(provider)
    assert first == second


def test_a_connection_that_has_been_idle_is_not_used_again(provider, monkeypatch):
    monkeypatch.setattr(connections, "REUSE_SECONDS", -1)
    ask_twice()
    first, second = callers(provider)
    assert first != second


def test_a_connection_serves_one_key(provider, monkeypatch):
    monkeypatch.setattr(connections, "REUSE_SECONDS", 600)
    ask_twice(lambda: monkeypatch.setenv("DELEGATE_API_KEY", "another-made-up-key"))
    first, second = callers(provider)
    assert first != second


def test_a_server_that_hung_up_meanwhile_costs_no_request(provider, monkeypatch):
    monkeypatch.setattr(connections, "REUSE_SECONDS", 600)
    result = ask_twice(lambda: provider.requests[0].handler.connection.shutdown(socket.SHUT_RDWR), model="flash")
    assert not result.failed
    assert len(provider.requests) == 2
