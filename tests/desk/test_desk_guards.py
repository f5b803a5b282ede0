"""Who gets in, and what they may say."""

import http.client
import json
import math
import socket
from contextlib import closing, suppress
from urllib.parse import urlsplit

import aiohttp
import pytest
from desk_stand_in import desk, first_state, show, talk  # noqa: F401
from hypothesis import given
from hypothesis import strategies as st

from sketchbook import events
from sketchbook.desk import Desk
from sketchbook.desk.describe import describe
from sketchbook.desk.messages import accept
from sketchbook.errors import SketchbookError

# ruff: noqa: F811


def get(url, path=None, **headers):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.hostname, parts.port, timeout=20)) as link:
        link.request("GET", path or parts.path, headers=headers)
        reply = link.getresponse()
        reply.read()
        return reply


@pytest.mark.parametrize("address", ["", "0", ":0"])
def test_it_listens_on_loopback_unless_told_a_host(show, desk, address):
    with closing(Desk(show, address)) as other:
        assert other._auth.socket.getsockname()[0] == "127.0.0.1"
        assert urlsplit(other.url).path != urlsplit(desk.url).path


def test_a_busy_port_is_named_and_a_closed_desk_frees_it(show, desk):
    port = urlsplit(desk.url).port
    assert get(desk.url).status == 200
    with pytest.raises(SketchbookError, match=f"Port {port} is in use"):
        Desk(show, str(port))
    desk.close()
    with closing(Desk(show, f"localhost:{port}")) as again:
        assert again.url.startswith(f"http://localhost:{port}/")
        assert get(again.url).status == 200


@pytest.mark.parametrize("address", ["desk", "70000", "-1", "localhost:", "http://localhost:80"])
def test_a_bad_address_shows_a_good_one(show, address):
    with pytest.raises(SketchbookError, match="HOST:PORT"):
        Desk(show, address)


def test_everything_needs_the_token(desk):
    token = urlsplit(desk.url).path
    for name in ["", "desk.js", "desk.css", "live"]:
        for wrong in ["/", "//", token[:-2] + "/", token[:-1] + "0/", "/%C3%A9%FF/"]:
            assert get(desk.url, wrong + name).status == 403
    assert get(desk.url + "desk.js").status == 200
    assert get(desk.url + "../server.py").status == 404
    for url in (desk.url + "file/0", desk.url + "file/../../x", desk.picture_url + "catalog"):
        assert get(url).status == 404
    assert get(desk.url[:-1]).headers["Location"] == token


def test_the_page_keeps_its_token_and_loads_nothing_from_elsewhere(desk):
    headers = get(desk.url).headers
    assert headers["Referrer-Policy"] == "no-referrer"
    policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}


def test_only_local_host_names_get_in(desk):
    for host in ["localhost:9999", "127.0.0.1:1234", "[::1]:1234", "localhost"]:
        assert get(desk.url, Host=host, Origin=f"http://{host}").status == 200
    for host in [
        "other.example",
        "localhost.example",
        "127.0.0.1.example:80",
        "192.0.2.7",
        "",
        "[",
    ]:
        assert get(desk.url, Host=host).status == 403


def test_a_desk_on_every_address_takes_addresses_but_no_strange_names(show):
    with closing(Desk(show, "0.0.0.0:0")) as desk:
        assert "0.0.0.0" not in desk.url
        assert get(desk.url).status == 200
        assert get(desk.url, Host="192.0.2.7:8000").status == 200
        assert get(desk.url, Host="other.example:8000").status == 403


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://127.0.0.1:1"])
def test_other_origins_are_refused(desk, origin):
    assert get(desk.url, Origin=origin).status == 403
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        talk(desk.url, None, origin=origin)


def test_the_pictures_token_sees_frames_and_nothing_else(show, desk):
    async def meddle(link):
        await link.send_json(["set", "master", "blackout", True])
        await link.send_str('["ready"]')
        return await link.receive()

    assert talk(desk.picture_url, meddle).type == aiohttp.WSMsgType.BINARY
    assert not show.sent


def test_a_refusal_is_answered_and_an_oversized_message_ends_the_visit(show, desk):
    async def blunder(link):
        await link.send_json(["set", "pool", "floor", "other.png"])
        while "refused" not in (reply := await link.receive_json()):
            pass
        await link.send_str('["record",' + " " * 5000 + "true]")
        async for _ in link:
            pass
        return reply["refused"], link.close_code

    refusal, code = talk(desk.url, blunder)
    assert "cannot name files" in refusal
    assert code == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
    assert not show.sent


def test_what_is_not_http_does_no_harm(desk, capfd):
    with socket.create_connection(("127.0.0.1", urlsplit(desk.url).port), 20) as link:
        link.sendall(b"hello there\r\n\r\n")
        assert b"400" in link.recv(100)
    assert get(desk.url).status == 200
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        *("", "{}", "[]", "[" * 4000, '["reload","pool",1]', '["reshow",{}]', '["late",true]'),
        *('["recall","pool",{},{}]', '["map","pool","drops","bass"]', '["command","quit"]'),
        *('["move",NaN,0,true]', '["move",1e999,0,true]', '["move","0",0,true]', '["wheel",null]'),
        *('["set","pool","floor",null]', '["set","pool","drops","nan"]', '["set","sea","drops",1]'),
        *('["set","pool","blend","xor"]', '["set","pool","nope",1]', '["learn","pool","ink"]'),
        *('["load","pool","../storm"]', '["save","../pool",""]', '["save","pool","../name"]'),
        *('["add","../mine.py",""]', '["add","wave","sea"]', '["scene","a/b"]', '["tempo","0"]'),
        *('["tie","pool","floor","bass:a..b"]', '["tie","pool","drops","bass:0..99"]'),
        *('["connect","pool","floor","x.picture"]', '["corners",[[0,0]],true]', '["mute","sea"]'),
        *('["cue","scene 0"]', '["fire","pool","setup"]', '["record","night.mp4"]'),
    ],
    ids=lambda text: text[:40],
)
def test_other_messages_are_refused(text):
    with pytest.raises(SketchbookError):
        accept(text, first_state())


def test_numbers_are_brought_into_range():
    state = first_state()
    assert accept('["set","pool","drops",99.5]', state) == events.Set("pool", "drops", 10)
    assert accept('["set","pool","sun",[-1,9]]', state) == events.Set("pool", "sun", (0, 2))
    assert accept('["move",1e300,-3,true]', state) == events.Move(16 / 9, 0, True)
    assert accept('["wheel",-1e300]', state) == events.Wheel(-20)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
HUGE = st.sampled_from([10**400, math.inf, 1e308])


@pytest.mark.parametrize("name", first_state().layers[0].params)
@given(value=SCALARS | HUGE | st.lists(SCALARS | HUGE, max_size=4))
def test_any_value_is_refused_or_made_valid(name, value):
    state, made = first_state(), None
    with suppress(SketchbookError):
        made = accept(json.dumps(["set", "pool", name, value]), state)
    if made:
        assert name != "floor"
        assert state.layers[0].params[name].parse(made.value) == made.value


def test_a_files_folder_is_not_told(show):
    told = str(describe(show))
    assert "tiles.png" in told
    assert "private" not in told
