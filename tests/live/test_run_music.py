"""Real OSC and MIDI senders, and a real browser, playing a real show."""

import subprocess
import time
import tomllib
from pathlib import Path

import pytest
from browser import chromium, open_page  # noqa: F401
from command import sketchbook
from jack import jack_server  # noqa: F401
from pythonosc.osc_bundle_builder import OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient
from screen import until
from shows import PROBE, Live, write
from support import need

# ruff: noqa: F811

SET = "".join(
    f'[[scene]]\nname = "{name}"\nnote = {note}\n'
    f'layer = [{{ sketch = "probe.py", set = {{ count = {note} }} }}]\n'
    for name, note in (("verse", 36), ("chorus", 38), ("bridge", 40))
)


def test_oscsend_and_tidal_reach_a_sketch_and_a_flood_stops_nothing():
    need("oscsend")
    with Live(write("probe.py", PROBE), "--no-take") as show:
        show.hears("second 1")
        for words, answer in [
            ("/probe/level f 7", "level 1.00"),
            ("/probe/count s 12", "count 12"),
            ("/probe/levle i 1", "Did you mean '/probe/level'"),
            ("/probe/floor s a.png", "cannot be chosen over the network"),
            ("/clip", "this show keeps none"),
        ]:
            subprocess.run(["oscsend", "127.0.0.1", str(show.port), *words.split()], check=True)
            show.hears(answer)
        bundle = OscBundleBuilder(due := time.time() + 1)
        pairs = ["s", "bd", "note", 9.0, "cps", 0.5, "cycle", 250.0]
        bundle.add_content(build_msg("/dirt/play", pairs))
        with UDPClient("127.0.0.1", show.port) as client:
            client.send(bundle.build())
            until(lambda: "hit bd 440.0" in show.said)
            assert time.time() > due - 0.04
            for address in ["/probe/level", "/hit", "/next", "/undo"] * 5000:
                client.send(build_msg(address, 0.5))
        until(lambda: show.send("/probe/level", 0.2) or "level 0.20" in show.said)
        assert show.stop() == 0
    assert not list(Path("data").rglob("*.take"))
    listed = sketchbook("info", "probe.py").stdout
    assert "/probe/level" in listed and "/probe/stall" in listed and "/probe/floor" not in listed


def test_a_set_played_from_midi_and_the_desk(jack_server, open_page):
    import mido
    from playwright.sync_api import expect

    write("probe.py", PROBE)
    with (
        mido.Backend().open_output("out", client_name="keys") as keys,
        Live(write("set.toml", SET), "--midi", "keys") as show,
    ):

        def midi(text, answer):
            until(lambda: keys.send(mido.Message.from_str(text)) or answer in show.said, answer)

        assert "keys:out" in sketchbook("devices", "--no-ndi").stdout
        midi("note_on note=69 velocity=100", "hit note 440.0")
        midi("note_on note=40 velocity=100", "count 40")
        midi("program_change program=1", "count 38")

        page = open_page(show.found("Desk: (.*)"))
        expect(page.locator("#title")).to_have_text("set")
        page.get_by_role("button", name="Tie level").click()
        page.get_by_role("button", name="Learn a controller").click()
        show.hears("Turn a controller to tie it to level")
        midi("control_change control=74 value=127", "level 1.00")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Save a preset of probe").click()
        page.keyboard.press("Enter")
        saved = tomllib.loads(Path(show.found(r"Saved (.*\.toml)")).read_text())
        assert saved["map"] == {"level": "cc74@1"}
        assert (saved["set"]["level"], saved["set"]["count"]) == pytest.approx((1, 38), abs=0.01)

        page.get_by_role("button", name="verse").click()
        show.hears("count 36", 2)
        write("probe.py", PROBE + "oops(\n")
        show.hears("SyntaxError")
        expect(page.locator(".problem")).to_contain_text("probe.py:")
        assert show.stop() == 0


def test_keys_record_and_change_scene_in_the_window(display):
    write("probe.py", PROBE)
    with Live(write("set.toml", SET), display=display) as show:
        show.plays_on()  # by when the window has stopped moving
        show.point(20, 20)
        for key, answer in [("v", "Recording to"), ("k", "Making")]:
            show.xdotool("key", key)
            show.hears(answer)
        until(lambda: "count 38" in show.said, "the next scene's unseen trial")
        show.xdotool("key", "Right")
        show.hears("count 38", times=2)
        show.xdotool("key", "Escape")
        assert show.ends() == 0
    assert Path(show.found(r"Saved (.*\.mp4): .* frames lost")).stat().st_size
    # The clip is finished after the show has ended.
    clip = Path(show.found(r"Making (.*) from"))
    until(lambda: clip.exists() and b"mdat" in clip.read_bytes(), "the clip")
