"""The desk as a performer meets it: real keys and fingers, in real browsers, on a real show."""

import tomllib
from pathlib import Path

import pytest
from browser import PHONE, chromium, open_page  # noqa: F401
from command import picture, sketchbook
from desk_show import GREEN, MARKUP, PANEL, SHOW, played, playing, reads, see
from relay import relayed
from screen import Running, until
from shows import write

# ruff: noqa: F811

LYING_DOWN = PHONE | {"viewport": {"width": 780, "height": 360}}
CUT_OFF = """[...document.querySelectorAll("button, input, select, .slider")].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.width && !each.closest("#scene-list") && (box.left < 0 || box.right > innerWidth);
}).length"""
BRIGHTEST = """Math.max(
    ...preview.getContext("2d").getImageData(0, 0, 160, 90).data.filter((_, n) => n % 4 < 3))"""


def expect(subject):
    from playwright.sync_api import expect

    return expect(subject)


def spot(locator, across=0.5, down=0.5):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] * across, box["y"] + box["height"] * down


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def type_in(page, name, text, then="Enter"):
    page.get_by_label(f"{name} value", exact=True).click()
    page.keyboard.type(text)
    page.keyboard.press(then)


def has(page, text):
    reads(page, "#captions", text)


def is_on(page, selector, state="true"):
    expect(page.locator(selector)).to_have_attribute("aria-pressed", state)


def test_parameters_keys_and_files(open_page):
    with playing() as show:
        page = open_page(show.url)
        see(page, 0, 0, 64)
        type_in(page, "red", "0.5", "Tab")
        see(page, 128, 0, 64)
        expect(button(page, "Reset red")).to_be_focused()
        type_in(page, "reach", "0.04")
        has(page, "reach=0.04")
        reach = page.get_by_label("reach value")
        expect(reach).to_have_value("0.04")
        type_in(page, "reach", "7", "Escape")
        expect(reach).to_have_value("0.04")
        reach.click()
        show.send("/panel/reach", 3.0)
        expect(reach).to_have_value("3.0")
        type_in(page, "reach", "far")
        reads(page, "#notice", "reach takes 0 to 20")
        assert ["set", "panel", "reach", 7] not in played("set")

        page.mouse.click(*spot(slider(page, "pitch"), 1 / 3))
        until(
            lambda: [e[3] for e in played("set") if e[2] == "pitch"] == [pytest.approx(200, 0.05)]
        )
        button(page, "a5").click()
        button(page, "rain").click()
        page.mouse.click(*spot(page.locator(".pad"), 0.75, 0.25))
        page.get_by_label("ink", exact=True).fill("#0000ff")
        has(page, "ink=#0000ff80")
        type_in(page, "ink", "teal")
        has(page, "pitch=880.0 drops=3 rain=True shape=open ink=#008080 sun=(1.")
        reads(page, "#warning", "It is raining")
        expect(page.locator("#plot")).to_be_visible()
        words = page.get_by_role("textbox", name="words")
        expect(words).to_have_value(MARKUP)
        assert not page.locator("img[src=x]").count()
        words.click()
        for key in ("Control+a", "b", "Shift+Enter", "c", "Enter"):
            page.keyboard.press(key)
        has(page, "words=b\nc calms=0")
        button(page, "Reset floor").click()
        has(page, "floor=False")
        page.mouse.move(*spot(page.locator("#preview")))
        page.mouse.wheel(0, 200)
        has(page, "stroke=20.0")

        expect(slider(page, "drops")).to_be_hidden()
        page.get_by_label("shape", exact=True).focus()
        for key in ("ArrowDown", "c", "Shift+C"):
            page.keyboard.press(key)
        has(page, "calms=2")
        slider(page, "drops").press("ArrowRight")
        has(page, "drops=4 rain=True shape=drum")

        button(page, "Record").click()
        is_on(page, "#record")
        for state in ("true", "false"):
            page.keyboard.press("Space")
            is_on(page, "#freeze", state)
        is_on(page, "#record")
        for key in "vsk":
            page.keyboard.press(key)
        until(lambda: page.get_by_role("link").count() == 3, "three downloads")
        with page.expect_download() as coming:
            page.locator("#files li", has_text=".png").get_by_role("link").click()
        assert tuple(picture(coming.value.path())[0, 0]) == (128, 0, 64)
        expect(page.locator(".folder").first).to_contain_text(Path.cwd().name)
        page.keyboard.press("?")
        expect(page.get_by_role("dialog")).to_contain_text("Blackout")
        page.keyboard.press("Escape")

        show.send("/master/code", "shown")
        until(lambda: page.evaluate(BRIGHTEST) > 140, "the code")
        page.keyboard.press("b")
        until(lambda: page.evaluate(BRIGHTEST) < 3, "all black")
        type_in(page, "tempo", "93")
        until(lambda: [beat[2] for beat in played("beat")] == [93])
        button(page, "Reset the tempo").click()
        expect(page.get_by_label("tempo value")).to_have_value("120.0")


def test_it_tells_the_truth_about_cues_errors_and_the_link(open_page):
    with playing() as show, relayed(show.url) as (url, cut), relayed(show.picture_url) as bare:
        page, screen = open_page(url), open_page(bare[0])
        write("show.toml", SHOW.replace('"dusk"', '"last"'))
        page.get_by_title("last", exact=True).click()
        see(page, 128, 0, 64)
        type_in(page, "red", "0.25")
        see(page, 64, 0, 64)
        page.get_by_title("last", exact=True).click()
        write("show.toml", SHOW)
        reads(page, "#playing", "dusk")
        see(page, 64, 0, 64)
        assert played("cue") == [["cue", "last"]]

        type_in(page, "tempo", "1")
        button(page, "on_bar").click()
        page.keyboard.press("ArrowLeft")
        reads(page, "#playing", "dusk → noon")
        expect(page.get_by_title("noon", exact=True)).to_have_class("waiting")
        page.keyboard.press("Space")
        button(page, "on_bar").click()
        reads(page, "#playing", "noon (held by Freeze)")
        page.keyboard.press("Space")
        see(page, 0, 64, 0)

        write("plugins/green.py", GREEN + "oops")
        write("plugins/panel.py", PANEL + "oops")
        expect(page.locator(".problem")).to_have_count(2)
        write("plugins/green.py", GREEN.replace("0.25", "0.5"))
        see(page, 0, 128, 0)
        expect(page.locator(".problem")).to_contain_text(["plugins/panel.py"])
        button(page, "Dismiss the error of panel").click()
        expect(page.locator(".problem")).to_have_count(0)
        reads(page, "#undo", "the last edit of green")
        page.locator("#undo").click()
        reads(page, ".status", "rolled back")

        cut.set(), bare[1].set()
        button(page, "Blackout").click()
        expect(page.get_by_text("Reconnecting")).to_be_visible()
        is_on(page, "#blackout", "false")
        page.wait_for_timeout(3500)
        show.send("/green/level", 1.0)
        cut.clear(), bare[1].clear()
        see(page, 0, 255, 0)
        see(screen, 0, 255, 0)
        show.stop()
        expect(page.get_by_text("The show has ended")).to_be_visible()
        assert not any(event[2] == "blackout" for event in played("set"))

    with Running("replay", "night.take") as replay:
        replay.hears("Picture only")
        page = open_page(replay.said.split("Desk: ")[1].split()[0])
        reads(page, "#activity", "A replay")
        expect(button(page, "Record")).to_be_disabled()
        button(page, "Freeze").click()
        is_on(page, "#freeze")


def test_a_set_is_built_saved_and_replayed(open_page, display):
    with playing(display=display) as show:
        page = open_page(show.url)
        button(page, "+ Layer").click()
        until(lambda: button(page, "green").locator("img").evaluate("each => each.naturalWidth"))
        button(page, "green").click()
        see(page, 0, 64, 64)
        button(page, "Draw earlier green").click()
        expect(page.locator("#layers h2")).to_have_text(["green", "panel"])
        page.get_by_label("ground input").select_option("panel.height")
        see(page, 0, 128, 64)
        button(page, "Mute panel").click()
        see(page, 0, 128, 0)
        button(page, "Solo panel").click()
        see(page, 0, 0, 64)
        for undone in ("the solo of panel", "muting panel"):
            reads(page, "#undo", undone)
            page.keyboard.press("u")
        button(page, "Add an effect to green").click()
        button(page, "invert").click()
        see(page, 255, 127, 255)
        button(page, "Remove invert").click()

        button(page, "Tie red").click()
        button(page, "sine").click()
        expect(page.locator("[data-name=red] .tie")).to_contain_text("sine")
        button(page, "Learn a controller").click()
        expect(button(page, "Move a control…")).to_be_visible()
        show.send("/fader", 1.0)
        expect(button(page.locator("#sheet"), "/fader")).to_have_attribute("aria-pressed", "true")
        type_in(page, "to", "0.5")
        until(lambda: ["map", "panel", "red", "/fader:0.0..0.5"] in played("map"))
        see(page, 128, 128, 64)
        page.keyboard.press("Escape")
        button(page, "Save a preset of panel").click()
        page.keyboard.type("my look\n")
        expect(button(page, "my look")).to_be_visible()
        button(page, "Save as a scene").click()
        page.keyboard.type("encore\n")
        expect(page.get_by_title("encore", exact=True)).to_be_visible()
        assert Path("show.toml").read_text().startswith(SHOW)
        write("show.toml", Path("show.toml").read_text().replace('"dusk"', '"night"'))
        expect(page.get_by_title("night", exact=True)).to_be_visible()
        see(page, 128, 128, 64)

        def lit_corners():
            window = show.look()
            top = (len(window) - 90) // 2  # a window has a least height
            return [bool(window[top + row, 3].any()) for row in (3, 88)], window[top + 88, -3].any()

        assert lit_corners() == ([True, True], True)
        button(page, "Corners").click()
        page.mouse.move(*spot(page.get_by_label("top left corner")))
        page.mouse.down()
        page.mouse.move(*spot(page.locator(".wall"), 0.4, 0.4))
        page.mouse.up()
        until(lambda: lit_corners() == ([False, True], True), "a moved corner")
        show.stop()
    scene = tomllib.loads(Path("show.toml").read_text())["scene"][-1]
    assert scene["layer"][0]["connect"] == {"ground": "panel.height"}
    assert scene["layer"][1]["set"]["floor"] == "floor.png"
    assert "differs" not in sketchbook("replay", "night.take", "-o", "end.png").stderr
    assert picture("end.png")[70, 80] == pytest.approx((128, 128, 64), abs=1)


def test_on_a_phone_and_with_several_pointers(open_page):
    with playing() as show:
        page, other = open_page(show.url, PHONE), open_page(show.url)
        see(page, 0, 0, 64)
        screen = page.context.new_cdp_session(page)

        def touch(kind, *places, first=0):
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(places, first)]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

        def swipe(start, right, down):
            for step in range(7):
                touch(
                    "Move" if step else "Start",
                    (start[0] + right * step / 6, start[1] + down * step / 6),
                )
            touch("End")

        swipe(spot(slider(page, "red"), 0.1), 200, 0)
        see(page, 255, 0, 64)
        swipe(spot(slider(page, "reach"), 0.9), 0, -150)
        until(lambda: page.evaluate("document.querySelector('main').scrollTop"))
        has(page, "reach=1.0")

        other.mouse.click(*spot(other.locator("#preview"), 0.005, 0.005))  # on the black bar
        finger = spot(page.locator("#preview"))
        touch("Start", finger)
        has(page, "stroke=1.0")
        for across in (0.3, 0.7, 0.3):
            other.mouse.move(*spot(other.locator("#preview"), across))
        for name in ("#blackout", "#freeze"):
            touch("Start", finger, second := spot(page.locator(name)))
            touch("End", second, first=1)
            is_on(page, name)
        touch("End")
        see(page, 0, 0, 0)
        has(page, "stroke=1.0")

        for phone in (page, open_page(show.url, LYING_DOWN)):
            button(phone, "master").click()
            button(phone, "restart").scroll_into_view_if_needed()
            for part in ("#blackout", "#playing", "#preview"):
                expect(phone.locator(part)).to_be_in_viewport(ratio=1)
            assert not phone.evaluate(CUT_OFF)
            button(phone, "panel").click()
            expect(slider(phone, "red")).to_be_hidden()

        bare = open_page(show.picture_url, {"viewport": {"width": 800, "height": 450}})
        expect(bare.locator("canvas")).to_have_attribute("width", "160")
        assert bare.locator("canvas").bounding_box() == {
            "x": 0,
            "y": 0,
            "width": 800,
            "height": 450,
        }
