import os

import pytest

from corpus import DATA


@pytest.fixture(scope="session")
def s3():
    """An S3 server on loopback whose bucket `logs` holds a broker's directory."""
    from s3_server import Server

    with Server() as server:
        server.system.mkdir("logs")
        server.system.put(str(DATA / "logdir/broker-1"), "logs/broker-1", recursive=True)
        yield server


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """The servers of tests are on the loopback interface."""
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
