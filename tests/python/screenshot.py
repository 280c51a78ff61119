"""Renews docs/status-page.png from the demo's made-up traffic: `python tests/python/screenshot.py`."""

import time

import harness
from browser import chromium

# Long enough for failures to appear, and for the slow tools to be at different points of their wait.
TRAFFIC_SECONDS = 95
GAP = 13


def main() -> None:
    harness.forget_outside_settings()
    with harness.running(harness.TARGET / "examples/demo", "--traffic") as demo, chromium() as browser:
        try:
            url = demo.prints(r"Watch it at (\S+)\n")[1]
            time.sleep(TRAFFIC_SECONDS)
            page = browser.new_page(viewport={"width": 1280, "height": 1800}, locale="en-US")
            page.goto(url)
            for part in ["#deadlines .countdown", "#failures .item", "#bill-chart .column"]:
                page.locator(part).first.wait_for()
            # The demo's settings are in a temporary directory.
            page.locator("#unpriced code bdi").evaluate("path => path.textContent = 'ptc-gateway.toml'")
            last = page.locator("section:has(#deadlines)").bounding_box()
            assert last
            page.screenshot(
                path=harness.ROOT / "docs/status-page.png",
                clip={"x": 0, "y": 0, "width": 1280, "height": last["y"] + last["height"] + GAP},
            )
        finally:
            # Killed, it would leave its gateway running.
            demo.terminate()


if __name__ == "__main__":
    main()
