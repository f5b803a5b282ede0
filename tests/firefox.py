"""Debian's Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import asyncio
import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import aiohttp
from screen import until
from support import need

QUIET = {
    "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
    "network.dns.disabled": True, "dom.w3c_touch_events.enabled": 1,
}  # fmt: skip
KEYS = {"Enter": "\ue007", "Tab": "\ue004", "Escape": "\ue00c", "ArrowDown": "\ue015"}


class Firefox:
    def __init__(self, run, link):
        self._run, self._link, self._count = run, link, 0
        self.ask("session.new", capabilities={})
        self._context = self.ask("browsingContext.getTree")["contexts"][0]["context"]

    def ask(self, method, **params):
        self._count += 1
        self._run(self._link.send_json({"id": self._count, "method": method, "params": params}))
        while (reply := self._run(self._link.receive_json(timeout=120))).get("id") != self._count:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        text, target = f"JSON.stringify(({expression}) ?? null)", {"context": self._context}
        found = self.ask("script.evaluate", expression=text, target=target, awaitPromise=False)
        return json.loads(found["result"]["value"]) if "result" in found else None

    def middle_of(self, selector):
        element = f"document.querySelector({selector!r})"
        shown = f"{element}.scrollIntoView({{block: 'nearest'}}), {element}.getBoundingClientRect()"
        box = until(lambda: self.evaluate(shown), selector)
        return {"x": round(box["x"] + box["width"] / 2), "y": round(box["y"] + box["height"] / 2)}

    def act(self, *sources):
        self.ask("input.performActions", context=self._context, actions=list(sources))

    def pointer(self, selector, *kinds, name="mouse"):
        steps = [{"type": "pointerMove", **self.middle_of(selector)}]
        steps += [{"type": kind, "button": 0} for kind in kinds]
        parameters = {"pointerType": "mouse" if name == "mouse" else "touch"}
        self.act({"type": "pointer", "id": name, "parameters": parameters, "actions": steps})

    def click(self, selector):
        self.pointer(selector, "pointerDown", "pointerUp")

    def press(self, *keys):
        steps = [
            {"type": way, "value": KEYS.get(key, key)}
            for key in keys
            for way in ("keyDown", "keyUp")
        ]
        self.act({"type": "key", "id": "keys", "actions": steps})


@contextmanager
def firefox():
    need("firefox-esr")
    (profile := Path("profile").absolute()).mkdir()
    prefs = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in QUIET.items())
    (profile / "user.js").write_text("".join(prefs))
    command = ["firefox-esr", "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with (
        open("firefox.log", "w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
        asyncio.Runner() as runner,
    ):

        async def connect(address):
            session = aiohttp.ClientSession()
            return session, await session.ws_connect(f"{address}/session")

        try:
            found = until(
                lambda: re.search(r"ws://127\S+", Path("firefox.log").read_text()), "Firefox"
            )
            session, link = runner.run(connect(found[0]))
            try:
                yield Firefox(runner.run, link)
            finally:
                runner.run(session.close())
        finally:
            process.terminate()
