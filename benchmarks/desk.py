"""From a slider to the preview in Chromium, and what an open desk costs the show's host."""

import re
import shutil
import statistics
import time

from playwright.sync_api import sync_playwright

from benchmarks import rig

ROUND_TRIP = """async (key) => {
    const preview = document.querySelector("canvas").getContext("2d");
    const slider = document.querySelector("[data-name=brightness] .slider");
    const draw = preview.drawImage.bind(preview);
    const blue = () => preview.getImageData(0, 0, 64, 64).data.reduce((sum, n) => sum + n) / 4096 - 255;
    const box = slider.getBoundingClientRect(), began = performance.now();
    const at = { clientX: box.left + box.width * (key ? 0.5 : 0), bubbles: true, pointerId: 1 };
    for (const kind of ["pointerdown", "pointerup"]) slider.dispatchEvent(new PointerEvent(kind, at));
    return new Promise((done) => (preview.drawImage = (...args) => {
        draw(...args);
        if ((blue() > 8) !== key) return;
        delete preview.drawImage;
        done(performance.now() - began);
    }));
}"""


def host_ms_a_frame(process) -> float:
    before = sum(process.cpu_times()[:2])
    time.sleep(3)
    return 1000 * (sum(process.cpu_times()[:2]) - before) / (3 * 60)


def measure():
    with rig.screen() as screen, sync_playwright() as driver:
        screen.env["DISPLAY"] = ""
        screen.warm("wave")
        process = screen.start("run", "wave", "--set", "limiter=off", "--no-take")
        rig.until(lambda: "Picture only" in screen.log, pause=0.1)
        time.sleep(6)
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        costs = []
        for _ in range(3):
            page.goto("about:blank")
            closed = host_ms_a_frame(process)
            page.goto(re.search(r"Desk: (\S+)", screen.log)[1])
            time.sleep(1)
            costs.append(host_ms_a_frame(process) - closed)
        yield "an open desk, ms of CPU a frame", statistics.median(costs)
        delays = []
        for number in range(30):
            delays.append(page.evaluate(ROUND_TRIP, bool(number % 2)))
            time.sleep(0.31)
        yield "slider to preview, ms", {"median": statistics.median(delays), "worst": max(delays)}
        process.terminate()
