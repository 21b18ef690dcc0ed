"""The built book in a real browser, with no network."""

import os
import shutil
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import address
import pytest
import yaml
from address import ROOT
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.site

SITE = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 360, "height": 740}
FAULTS = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const root = document.documentElement;
    return [
        ...all("mjx-merror, mjx-container [style*='color: red']")
            .map(e => "formula " + e.textContent),
        ...all("article .math").filter(e => !e.querySelector("mjx-container"))
            .map(e => "raw formula " + e.textContent),
        ...all("article p, article td")
            .filter(e => /\\$.*\\$/.test(e.innerText) && !e.querySelector("code"))
            .map(e => "dollars " + e.innerText),
        ...all("article img").filter(e => !e.naturalWidth || !e.alt).map(e => "image " + e.alt),
        ...all("article figure").filter(e => !e.querySelector("figcaption")).map(e => "no caption"),
        ...all("span.math mjx-container").filter(e => e.offsetHeight > e.clientHeight + 1)
            .map(e => "bar under " + e.textContent),
        ...(root.scrollWidth > root.clientWidth ? ["scrolls sideways"] : []),
    ];
}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chrome"))), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        # With scroll bars that take up room, as on Windows and Linux.
        yield playwright.chromium.launch(
            executable_path=program, ignore_default_args=["--hide-scrollbars"]
        )


def is_on_disk(url):
    """A browser refuses to preload a font from a file, and then loads it when it is needed."""
    return url.startswith("file:") and Path(url2pathname(urlsplit(url).path)).is_file()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport=DESKTOP, offline=True)
    page, problems = context.new_page(), []
    page.on(
        "requestfailed", lambda request: is_on_disk(request.url) or problems.append(request.url)
    )
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    context.close()
    assert problems == []


def visit(page, name):
    page.goto((SITE / f"{name}.html").as_uri())
    page.evaluate("() => window.MathJax?.startup?.promise")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_renders_at_both_widths_and_its_links_lead_somewhere(page, name):
    visit(page, name)
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        page.evaluate("() => document.querySelectorAll('article details').forEach(e => e.open = 1)")
        assert page.evaluate(FAULTS) == []
    for link in map(urlsplit, set(page.evaluate("() => [...document.links].map(a => a.href)"))):
        if link.scheme == "file":
            target = Path(url2pathname(link.path))
            assert target.is_file()
            assert not link.fragment or f'id="{unquote(link.fragment)}"' in target.read_text(
                "utf-8"
            )
        elif link.netloc == "colab.research.google.com":
            assert address.repository() and address.repository().split(".com/")[1] in link.path


def test_the_browser_check_can_fail(page):
    visit(page, "book/reference/notation")
    page.evaluate(
        """async () => {
            document.querySelector("article").innerHTML +=
                '<p class="math">\\\\(\\\\frac{1}\\\\)</p><img src="data:," alt="gone">';
            document.body.insertAdjacentHTML("beforeend", '<div style="width:9000px">wide</div>');
            await MathJax.typesetPromise();
        }"""
    )
    assert {fault.split()[0] for fault in page.evaluate(FAULTS)} >= {"formula", "image", "scrolls"}


def test_search_finds_a_chapter(page):
    page.goto((SITE / "search.html").as_uri() + "?q=interlacing")
    page.wait_for_selector("#search-results a[href*='05-preconditioner']")


def test_the_sidebar_opens_on_a_phone(page):
    page.set_viewport_size(PHONE)
    visit(page, "book/index")
    page.locator(".primary-toggle:visible").first.click()
    page.locator(".bd-sidebar-primary a", has_text="Degree bias").click(timeout=5000)
    page.wait_for_url("**/09-degree-bias.html")
    page.wait_for_load_state("load")


@pytest.mark.parametrize(
    "name",
    ["foundations/03-bias-amplification", "fairnorm/04-m-norm", "fairnorm/05-preconditioner"],
)
def test_a_slider_changes_its_picture(page, name):
    visit(page, f"book/{name}")
    figure = page.locator("figure", has=page.locator("input[type=range]")).first
    seen = set()
    for key in ("Home", "ArrowRight", "End"):
        figure.locator("input").press(key)
        frame = figure.locator("[data-value]:visible")
        assert frame.get_attribute("data-value") == figure.locator("output").inner_text()
        seen.add(tuple(image.get_attribute("src") for image in frame.locator("img").all()))
        assert name in page.url  # the theme turns the page on an arrow key
    assert len(seen) == 3


def test_the_site_offers_the_wheel_and_no_solution():
    (wheel,) = (SITE / "_static").glob("fairbook-*.whl")
    assert wheel.name in (SITE / "book/index.html").read_text("utf-8")
    assert "fairbook/experiments/stored/statistics.json" in zipfile.ZipFile(wheel).namelist()
    texts = [path for path in SITE.rglob("assignment*") if path.is_file()]
    assert len(texts) >= 8
    for path in texts:
        assert "BEGIN SOLUTION" not in path.read_text("utf-8")
        assert "HIDDEN_SEED" not in path.read_text("utf-8")
