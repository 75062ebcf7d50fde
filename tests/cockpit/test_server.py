"""`lander fly` as a process of its own, and clients on its own socket."""

import json
import re
import signal
import socket
import sys
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.uri import parse_uri

import lander_cli as lander
from tests.cockpit.visiting import cockpit
from tests.support import python, write


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with cockpit("apollo11", "--size", "160x90", cwd=tmp_path_factory.mktemp("served")) as process:
        yield urlsplit(process.address)


def get(address, path, **headers):
    connection = HTTPConnection(address.netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.headers, response.read().decode()


def pilot(address, query=None, origin=""):
    origin = f"http://{address.netloc}" if origin == "" else origin
    link = socket.create_connection((address.hostname, address.port))  # never through a proxy
    query = address.query if query is None else query
    return connect(f"ws://{address.netloc}/socket?{query}", origin=origin, sock=link)


def watch(page, pictures):
    while pictures:
        if isinstance(page.recv(30), bytes):
            page.send('{"type": "drawn"}')
            pictures -= 1


def closing_of(page):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            page.recv(30)
    return closed.value.rcvd


def test_it_serves_one_page_that_can_load_nothing_else(address):
    status, headers, html = get(address, f"/?{address.query}")
    assert (address.hostname, status) == ("127.0.0.1", 200)
    assert headers["Content-Security-Policy"].startswith("default-src 'none';")
    assert re.findall(r'\b(?:src|href)="([^"]*)', html) == ["data:,"]
    for path in ("/page.js", "/../server.py", "//"):
        assert get(address, f"{path}?{address.query}")[0] == 404


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of sockets")
def test_it_listens_on_loopback_alone(address):
    bound = re.findall(rf"(\w+):{address.port:04X} 0+:0000 0A", Path("/proc/net/tcp").read_text())
    assert bound == ["0100007F"]


@pytest.mark.parametrize("query", ["", "token=", "token=wrong", "token=%FF%C3%A9", "{}x"])
def test_a_wrong_token_is_refused(address, query):
    query = query.format(address.query)
    assert get(address, f"/?{query}")[0] == 403
    with pytest.raises(InvalidStatus, match="403"):
        pilot(address, query)


@pytest.mark.parametrize("origin", ["http://example.invalid", "http://127.0.0.1:1", "null", None])
def test_a_foreign_origin_is_refused(address, origin):
    with pytest.raises(InvalidStatus, match="403"):
        pilot(address, origin=origin)
    if origin:
        assert get(address, f"/?{address.query}", Origin=origin)[0] == 403


def test_the_port_can_be_chosen_and_one_that_is_taken_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for bad in (port, 70_000):
            refused = python("-m", "lander_cli", "fly", "hop", "--no-open", "--port", str(bad))
            assert refused.returncode == 2
            assert f"port {bad}: cannot be listened" in refused.stderr
    with cockpit("hop", "--size", "160x90", "--port", port) as process:
        assert (served := urlsplit(process.address)).port == port
        assert get(served, f"/?{served.query}")[0] == 200


def test_a_foreign_host_is_refused(address):
    host = f"example.invalid:{address.port}"
    assert get(address, f"/?{address.query}", Host=host)[0] == 403
    assert get(address, f"/?{address.query}", Host=host, Origin=f"http://{host}")[0] == 403


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (json.dumps({"type": "keydown", "code": "x" * 2000}), 1009),
        ("[" * 900, 1008),
        (b"\xff", 1008),
        ('{"type": "pointer", "place": [NaN, 0]}', 1008),
        ('{"type": "tune", "key": "physics.gravity", "value": "a.csv"}', 1008),
    ],
    ids=["long", "deep", "binary", "nan", "text"],
)
def test_a_bad_message_closes_its_connection_and_no_more(address, message, code):
    with pilot(address) as page:
        page.send(message)
        assert closing_of(page).code == code
    with pilot(address) as page:
        assert json.loads(page.recv(30))["name"] == "apollo11"


def test_a_second_page_takes_over(address):
    with pilot(address) as first:
        watch(first, 1)
        with pilot(address) as second:
            assert "another tab" in closing_of(first).reason
            second.send('{"type": "start"}')
            watch(second, 3)


def test_a_page_that_stalls_holds_the_flight_up():
    with cockpit("apollo11", "--size", "160x90", "--json") as process:
        with pilot(urlsplit(process.address)) as page:
            page.send('{"type": "start"}')
            pictures = 0
            with suppress(TimeoutError):
                while pictures < 10:
                    pictures += isinstance(page.recv(1.5), bytes)
            page.send('{"type": "finish"}')
            out, _ = process.communicate(timeout=30)
        (result,) = json.loads(out)["results"]
    assert (process.returncode, pictures <= 3, result["outcome"]) == (0, True, "STOPPED")
    assert result["duration"] <= 0.3


@pytest.mark.skipif(sys.platform != "linux", reason="shrinks the buffers of a Linux socket")
def test_a_frozen_page_with_pictures_on_their_way_does_not_hold_up_the_end():
    with cockpit("lrv", "--size", "2560x1440") as process:
        address = urlsplit(process.address)
        with socket.socket() as frozen:  # the library's client would go on reading
            frozen.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            frozen.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # a small send buffer
            frozen.connect((address.hostname, address.port))
            uri = parse_uri(f"ws://{address.netloc}/socket?{address.query}")
            client = ClientProtocol(uri, origin=f"http://{address.netloc}")
            client.send_request(client.connect())
            frozen.sendall(b"".join(client.data_to_send()))
            received = b""
            while b"JFIF" not in received:
                received += frozen.recv(1024)
            with pilot(address) as page:
                page.send('{"type": "finish"}')
                assert process.wait(20) == 0


def test_finish_waits_until_every_attempt_is_written():
    with cockpit("hop", "-o", "out/x.parquet", "--size", "160x90") as process:
        Path("out").rmdir()
        write("out", "in the way")
        with pilot(urlsplit(process.address)) as page:
            page.send('{"type": "keydown", "code": "Space"}')
            watch(page, 6)
            page.send('{"type": "finish"}')
            while "cannot be written" not in str(page.recv(30)):
                pass
            Path("out").unlink()
            page.send('{"type": "finish"}')
            assert process.wait(30) == 0
    assert lander.load("out/x.parquet").outcome == "STOPPED"


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", -1)])
def test_an_interruption_saves_the_attempt_in_progress(name, status):
    def heed():  # a shell's background job, or nohup, would pass on that it is ignored
        signal.signal(getattr(signal, name), signal.SIG_DFL)

    with cockpit("hop", "-o", "a b/é.parquet", "--size", "160x90", preexec_fn=heed) as process:
        with pilot(urlsplit(process.address)) as page:
            page.send('{"type": "keydown", "code": "Space"}')
            watch(page, 6)
            process.send_signal(getattr(signal, name))
            out, err = process.communicate(timeout=30)
        assert (process.returncode, "Traceback" in err, "STOPPED" in out) == (status, False, True)
    assert lander.verify(["a b/é.parquet"]).counts["identical"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_json_is_printed_after_sigterm_too():
    with cockpit("hop", "--size", "160x90", "--json") as process:
        process.terminate()
        out, _ = process.communicate(timeout=30)
    assert (process.returncode, json.loads(out)) == (143, {"results": [], "configs": []})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "file/x.parquet"], "not a folder"),
        (["-o", "x.gif"], "would hold Parquet"),
        (["--size", "9000x9000"], "--size"),
        (["--ghost", "missing.parquet"], "no such file"),
        (["--set", "physics.gravty=1"], "physics.gravity"),
    ],
)
def test_bad_usage_is_refused_before_anyone_flies(cli, arguments, words):
    write("file", "")
    result = cli("fly", "hop", "--no-open", *arguments)
    assert (result.status, result.out, words in result.err) == (2, "", True)


def test_without_the_extra_it_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "lander_cli.cockpit.server", raising=False)
    monkeypatch.setitem(sys.modules, "websockets.asyncio.server", None)
    result = cli("fly", "hop")
    assert (result.status, "[fly]" in result.err) == (2, True)
