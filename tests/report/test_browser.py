"""Both pages in headless Chromium."""

import numpy as np
import pytest

from medpodium.config.tasks import Segmentation
from medpodium.report.page import write_report
from support.browser import assert_sound, chromium, errors, requests, sideways_scroll, visit
from support.ranking import mask_tables

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def index(run):
    write_report([run.load()], run.results / "report")
    return run.results / "report/index.html"


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return browser.execute_script(script, selector)


def test_the_checks_see_a_page_that_breaks_them(browser, tmp_path):
    page = tmp_path / "bad.html"
    page.write_text('<img src="other.png"><p style="width: 900px">x<script>fails()</script>')
    visit(browser, page, width=390)
    assert any("fails is not defined" in message for message in errors(browser))
    assert (tmp_path / "other.png").as_uri() in requests(browser)
    assert sideways_scroll(browser) > 0


def test_both_pages_are_sound_and_names_stay_text(browser, lesions):
    lesions.found("near_duplicate", "error", "outline", "case000000", "case000001", "<b>Alike</b>")
    for page, names in [(index(lesions), ".leaderboard tbody th"), (lesions.draw_cases(), "h4")]:
        assert_sound(browser, page)
        assert [text.split()[0] for text in texts(browser, names)] == ["=1+1", "<b>x</b>"]
        assert texts(browser, "b, i:not(:empty)") == []
    assert browser.execute_script("return [...document.images].every(each => each.naturalWidth)")


def test_a_table_sorts_by_number_with_the_best_first_and_blanks_last(browser, run):
    distances = {"nine": 9, "ten": 10, "two": 2, "aside": 100}
    tables = mask_tables({name: {"hd95_mm": [each] * 3} for name, each in distances.items()})
    task = Segmentation(labels={1: "x"}, rank_by="hd95", metrics="hd95")
    visit(browser, index(run.add("t", task, tables, unranked=["aside"])))

    def click(title):
        browser.find_element("xpath", f"//th/button[text()='{title}']").click()
        return [text.removesuffix("not ranked") for text in texts(browser, ".leaderboard tbody th")]

    assert click("Method") == ["aside", "nine", "ten", "two"]
    assert click("HD95 (mm)") == ["two", "nine", "ten", "aside"]
    assert click("HD95 (mm)") == ["aside", "ten", "nine", "two"]
    assert click("Rank") == ["two", "nine", "ten", "aside"]
    assert click("Rank") == ["ten", "nine", "two", "aside"]
    assert errors(browser) == []


def test_forty_long_names_fit_a_phone_their_figures_and_paper(browser, run):
    random = np.random.default_rng(0)
    names = [f"{'Wide' * 15}{count}{'NAME' * 15}" for count in range(40)]
    tables = mask_tables({name: {"dice": random.random(8)} for name in names})
    page = index(run.add("t", Segmentation(labels={1: "x"}, metrics="dice"), tables))
    assert_sound(browser, page)
    clipped = """return [...document.querySelectorAll('svg text')].filter(text => {
        const [own, frame] = [text, text.ownerSVGElement].map(e => e.getBoundingClientRect());
        return own.left < frame.left - 1 || own.right > frame.right + 1 || own.top < frame.top - 2;
    }).map(text => text.textContent)"""
    assert browser.execute_script(clipped) == []
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        visit(browser, page, width=700)  # A4 less its margins
        assert texts(browser, "details:not([open])")
        browser.execute_script("dispatchEvent(new Event('beforeprint'))")
        assert texts(browser, "details:not([open])") == []
        assert sideways_scroll(browser) == 0
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
