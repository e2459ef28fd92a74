"""Headless Chromium, and what a page does in it."""

import json
import os
import shutil
from contextlib import contextmanager

import pytest

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
]


@contextmanager
def chromium():
    """A browser that logs its console and its requests. Skips the test where there is none."""
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def visit(browser, page, width=1280, height=800, unfold=False):
    """Open a file at this size. Only what it does from here on is in the logs."""
    # `mobile` would widen the viewport to fit a page that is too wide, and so hide the fault.
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get("about:blank")
    errors(browser), requests(browser)
    browser.get(page.resolve().as_uri())
    if unfold:
        browser.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")


def errors(browser):
    return [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]


def requests(browser):
    """The addresses asked for, other than those that carry their own content."""
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    asked = (
        e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
    )
    return [url for url in asked if not url.startswith("data:")]


def sideways_scroll(browser):
    return browser.execute_script(
        "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
    )


def assert_sound(browser, page):
    """The page, unfolded on a phone, has no error, fetches nothing and fits the screen."""
    visit(browser, page, width=390, unfold=True)
    assert browser.execute_script("return innerWidth") == 390
    assert sideways_scroll(browser) == 0
    assert errors(browser) == []
    assert requests(browser) == [page.resolve().as_uri()]
