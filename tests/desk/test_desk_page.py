"""The desk as a performer meets it, in real Chromium."""

import re
import socket
import socketserver
import threading
from contextlib import suppress
from select import select
from urllib.parse import urlsplit

import pytest
from browser import PHONE, chromium, open_page  # noqa: F401
from desk_stand_in import desk, layer, show, until  # noqa: F401

from sketchbook import events
from sketchbook.events import Move, Set
from sketchbook.params import Choice, Color, Param, Text

# ruff: noqa: F811

MIDDLE_PIXEL = """() => {
    const canvas = document.querySelector("canvas");
    return [...canvas.getContext("2d").getImageData(canvas.width / 2, 99, 1, 1).data].slice(0, 3);
}"""


def expect(subject):
    from playwright.sync_api import expect

    return expect(subject)


def see(page, colour):
    until(lambda: page.evaluate(MIDDLE_PIXEL) == pytest.approx(colour, abs=4))


def spot(locator, across, down=0.5):
    box = locator.bounding_box()
    return box["x"] + box["width"] * across, box["y"] + box["height"] * down


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def slider(page, name):
    return page.get_by_role("slider", name=name)


def answer(show, act, *arguments):
    """The message that reaches the show when `act` is done."""
    count = len(show.sent)
    act(*arguments)
    return until(lambda: show.sent[count:])[0]


@pytest.fixture
def page(desk, open_page):
    page = open_page(desk.url)
    see(page, (0x20, 0x60, 0xC0))
    return page


def test_every_kind_of_parameter_reaches_the_show(show, page):
    def value(act, *arguments):
        return answer(show, act, *arguments).value

    def type_in(name, text):
        page.get_by_label(f"{name} value").fill(text)
        page.keyboard.press("Enter")

    click = page.mouse.click
    assert value(click, *spot(slider(page, "pitch"), 1 / 3)) == pytest.approx(200, rel=0.05)
    assert value(button(page, "a5").click) == 880
    assert value(click, *spot(slider(page, "drops"), 0.7)) == 7
    assert value(page.keyboard.press, "ArrowRight") == 8
    assert value(type_in, "pitch", "a4") == 440
    assert value(button(page, "rain").click) is True
    assert value(button(page, "screen").click) == "screen"
    assert value(page.get_by_label("palette", exact=True).select_option, "magma") == "magma"
    assert value(page.get_by_label("ink", exact=True).fill, "#c86432") == "#c86432"
    assert value(click, *spot(page.locator(".pad"), 0.75, 0.25)) == pytest.approx((1.5, 0.5), 0.05)
    assert value(page.get_by_text("drops", exact=True).dblclick) == 3
    expect(page.locator(".filename")).to_have_text("tiles.png")
    type_in("drops", "many")
    expect(page.get_by_role("status")).to_contain_text("drops takes a whole number 0 to 10")
    click(*spot(slider(page, "brightness"), 0.5))
    see(page, (100, 50, 25))


def test_every_button_reaches_the_show(show, page):
    show.send(events.Map("pool", "pitch", "bass"))
    expect(page.locator("[data-name=pitch] .tie")).to_contain_text("bass")
    for name, message in {
        "calm": events.Fire("pool", "calm"),
        "glass": events.LoadPreset("pool", "glass"),
        "Learn drops": events.Learn("pool", "drops"),
        "Untie pitch": events.Map("pool", "pitch", ""),
        "blackout": Set("master", "blackout", True),
        "Record": events.Record(True),
        "Next scene": events.Command("next"),
        **{word: events.Command(word.lower()) for word in ["Still", "Clip", "Tap", "Undo"]},
    }.items():
        assert answer(show, button(page, name).click) == message
    assert answer(show, page.keyboard.press, "d") == events.Fire("pool", "drop")
    assert answer(show, page.locator(".save").first.click) == events.SavePreset("pool")
    assert answer(show, page.get_by_title("scene 57").click) == events.Cue("scene 57")
    expect(page.get_by_title("scene 57")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#recording")).to_have_text("night.mp4")
    assert answer(show, button(page, "Record").click) == events.Record(False)
    expect(page.locator("#meters b")).to_have_text(["60", "4.2", "120.0", "01:02:05"])


def test_the_preview_takes_pointer_and_wheel_in_canvas_heights(show, page):
    box = page.locator("canvas").bounding_box()
    height = min(box["height"], box["width"] * 9 / 16)
    x, y = spot(page.locator("canvas"), 0.5)
    assert not answer(show, page.mouse.move, x + height / 2, y - height / 4).down
    press = answer(show, page.mouse.down)
    assert (press.x, press.y, press.down) == pytest.approx((8 / 9 + 0.5, 0.25, True), abs=0.01)
    assert answer(show, page.mouse.up) == Move(press.x, press.y, False)
    page.mouse.wheel(0, 200)
    until(lambda: events.Wheel(2) in show.sent)


def test_it_follows_the_show_and_a_reload_without_fighting_a_finger(show, page):
    opacity = page.get_by_label("opacity value")
    answer(show, page.mouse.click, *spot(slider(page, "opacity"), 0.25))
    answer(show, page.mouse.down)
    held = opacity.input_value()
    kept = {name: show.layer("pool").params[name] for name in ["opacity", "ink", "palette"]}
    edited = layer("pool", depth=Param(5, 1, 9), **kept)
    values = {**edited.values, "opacity": 0.9, "palette": "cmocean:deep"}
    show.change_layer("pool", params=edited.params, values=values, actions={})
    expect(page.get_by_label("depth value")).to_have_value("5")
    expect(page.get_by_label("palette", exact=True)).to_have_value("cmocean:deep")
    expect(slider(page, "pitch")).to_have_count(0)
    expect(button(page, "calm")).to_have_count(0)
    page.wait_for_timeout(500)
    assert opacity.input_value() == held
    moved = answer(show, page.mouse.move, *spot(slider(page, "opacity"), 0.5))
    assert moved.value == pytest.approx(0.5, abs=0.01)
    page.mouse.up()
    show.send(Set("pool", "opacity", 0.75))
    expect(opacity).to_have_value("0.75")


def test_words_stay_text(show, page):
    words = '<img src=x onerror="alert(1)"><i>'
    params = {words: Choice(words, [words], help=words), "n": Param(1, 0, 2, unit=words)}
    odd = layer(words, words, {words: (words, words)}, (words,), **params)
    pool, master = show.now.layers
    show.change(layers=(pool, odd, master), title=words, notice=words, scenes=(words, "b"))
    show.change(error=f"C:\\art\\pool.py:42: {words}")
    expect(page.locator("#error-place")).to_have_text("C:\\art\\pool.py:42")
    for place in ["#error-cause", "#notice", "h1", "#scene-list span >> nth=0"]:
        expect(page.locator(place)).to_have_text(words)
    expect(page.locator("h2")).to_have_text(["pool", words, "master"])
    assert page.locator("i, img[src=x]").count() == 0
    show.change(error="")
    expect(page.locator("#error")).to_be_hidden()


def test_on_a_phone_touch_plays_and_scrolling_moves_no_slider(show, desk, open_page):
    page = open_page(desk.url, PHONE)
    see(page, (0x20, 0x60, 0xC0))
    fingers = page.context.new_cdp_session(page)

    def swipe(start, right, down):
        for step in range(7):
            point = {"x": start[0] + right * step / 6, "y": start[1] + down * step / 6}
            kind = "touchMove" if step else "touchStart"
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(spot(slider(page, "opacity"), 0.9), -200, 0)
    until(lambda: show.layer("pool").values["opacity"] == 0)
    swipe(spot(slider(page, "pitch"), 0.9), 0, -150)
    until(lambda: page.evaluate("document.querySelector('main').scrollTop"))
    swipe(spot(page.locator("canvas"), 0.5), 0, 50)
    until(lambda: isinstance(show.sent[-1], Move) and not show.sent[-1].down)
    assert any(isinstance(message, Move) and message.down for message in show.sent)
    assert show.layer("pool").values["pitch"] == 440
    expect(button(page, "blackout")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_the_bare_picture_fills_the_page(desk, open_page):
    page = open_page(desk.picture_url, {"viewport": {"width": 800, "height": 450}})
    see(page, (0x20, 0x60, 0xC0))
    expect(page.locator("canvas")).to_have_attribute("width", "1280")
    assert page.locator("body > *").bounding_box() == {"x": 0, "y": 0, "width": 800, "height": 450}


def test_through_a_forwarded_port_it_reconnects_by_itself(show, desk, open_page):
    port, cut = urlsplit(desk.url).port, threading.Event()

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
                other = {far: self.request, self.request: far}
                while not cut.is_set():
                    for end in select(list(other), [], [], 0.02)[0]:
                        if not (data := end.recv(65536)):
                            return
                        other[end].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        threading.Thread(target=tunnel.serve_forever, args=(0.02,)).start()
        try:
            page = open_page(
                re.sub(r"127.0.0.1:\d+", f"localhost:{tunnel.server_address[1]}", desk.url)
            )
            expect(page.locator("h1")).to_have_text("test")
            cut.set()
            expect(page.get_by_text("Reconnecting")).to_be_visible()
            show.send(Set("pool", "ink", "#00ff00"))
            cut.clear()
            see(page, (0, 255, 0))
            assert answer(show, button(page, "Tap").click) == events.Command("tap")
        finally:
            cut.set()
            tunnel.shutdown()


def test_text_is_edited_as_text_and_a_colour_keeps_its_alpha(page, show):
    markup = "</textarea><b id=x>日本語</b>"
    title = layer("title", "", {"go": ("d", "")}, words=Text(markup), tint=Color("#ff880080"))
    show.change(layers=(show.now.layers[0], title, show.now.layers[-1]))
    box = page.get_by_role("textbox", name="words")
    expect(box).to_have_value(markup)
    assert not page.locator("#x").count()

    def type_two_lines():
        box.fill("مرحبا")
        for key in ("Shift+Enter", "d", "Enter"):
            box.press(key)

    assert answer(show, type_two_lines) == Set("title", "words", "مرحبا\nd")
    well = page.get_by_label("tint", exact=True)
    assert answer(show, well.fill, "#0000ff") == Set("title", "tint", "#0000ff80")
