"""What browsers do differently: focus, the space bar, menus, fingers and sockets."""

from desk_show import playing, reads, see
from firefox import firefox
from relay import relayed
from screen import until


def test_in_firefox():
    with playing() as show, relayed(show.url) as (url, cut), firefox() as page:
        page.goto(url.replace("localhost", "127.0.0.1"))
        see(page, 0, 0, 64)
        page.click("[data-name=red] input")
        page.press("0", ".", "5", "Enter")
        see(page, 128, 0, 64)
        page.click("[data-name=red] input")
        page.press("1", "Escape")
        page.click("[data-name=rain] .switch")
        for state in ("true", "false"):
            page.press(" ")
            until(lambda state=state: page.evaluate("freeze.ariaPressed") == state)
        page.evaluate("document.querySelector('[data-name=shape] select').focus()")
        page.press("ArrowDown", "C")
        reads(page, "#captions", "calms=1")
        reads(page, "#captions", "rain=True shape=drum")
        see(page, 128, 0, 64)
        page.pointer("#preview", "pointerDown", name="thumb")
        page.pointer("#blackout", "pointerDown", "pointerUp", name="finger")
        see(page, 0, 0, 0)
        cut.set()
        until(lambda: page.evaluate("document.body.dataset.link") == "lost")
        cut.clear()
        until(lambda: page.evaluate("document.body.dataset.link") == "up")
        page.press("b")
        see(page, 128, 0, 64)
