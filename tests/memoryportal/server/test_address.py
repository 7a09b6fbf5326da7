import pytest

from memoryportal.server.address import CannotServe, bind, public_url


@pytest.fixture(autouse=True)
def no_public_url(monkeypatch):
    monkeypatch.delenv("MEMORYPORTAL_PUBLIC_URL", raising=False)


def test_the_address_follows_the_host():
    assert public_url("localhost", 81) == "http://localhost:81"
    assert public_url("::1", 81) == "http://[::1]:81"


def test_every_address_needs_a_public_url(capsys, monkeypatch):
    assert public_url("0.0.0.0", 81) == "http://127.0.0.1:81"
    assert "Set MEMORYPORTAL_PUBLIC_URL" in capsys.readouterr().err
    monkeypatch.setenv("MEMORYPORTAL_PUBLIC_URL", "https://memory.example.com/")
    assert public_url("0.0.0.0", 81) == "https://memory.example.com"
    assert not capsys.readouterr().err


def test_a_public_url_has_no_path(monkeypatch):
    monkeypatch.setenv("MEMORYPORTAL_PUBLIC_URL", "https://example.com/memory")
    with pytest.raises(CannotServe, match="no path"):
        public_url("127.0.0.1", 81)


def test_a_port_out_of_range_is_refused():
    with pytest.raises(CannotServe, match="not a port"):
        bind("127.0.0.1", 70000)
