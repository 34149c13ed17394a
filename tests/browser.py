"""Every page of the built book, in a real browser. `make browse` runs this after `make book`."""

import shutil
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

HTML = Path(__file__).parents[1] / "_build/html"
PAGES = [
    p for p in sorted(HTML.rglob("*.html")) if not p.relative_to(HTML).parts[0].startswith("_")
]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FAULTS = r"""() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const prose = all('article :is(p, li, figcaption)').map(element => {
        const copy = element.cloneNode(true);
        copy.querySelectorAll('code, pre, .math').forEach(inner => inner.remove());
        return copy.textContent;
    });
    return [
        ...all('img').filter(i => !i.naturalWidth).map(i => 'broken image ' + i.src),
        ...all('.math').filter(m => !m.querySelector('mjx-container')).map(m => m.textContent),
        ...all('[data-mjx-error], [data-mml-node=mtext][fill=red]').map(m => 'bad maths'),
        ...all('.output.traceback, .output.stderr').map(o => o.textContent),
        ...prose.filter(text => /\$[^$]*[\\_^][^$]*\$|\{(glue|doc|cite|ref|term)/.test(text)),
    ];
}"""


@pytest.fixture(scope="module")
def browser():
    found = [*filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))]
    assert found, "install Chromium or Chrome"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found[0], args=QUIET)


@cache
def anchors(path):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(dict(attributes).get("id"))
    parser.feed(path.read_text("utf-8"))
    return found


def is_broken(link):
    address = urlsplit(link)
    path, anchor = Path(unquote(address.path)), unquote(address.fragment)
    return address.scheme == "file" and not (
        path.exists() and (not anchor or anchor in anchors(path))
    )


def test_the_book_is_built():
    assert HTML / "index.html" in PAGES


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(HTML)))
def test_a_page_is_whole_and_asks_for_nothing_outside(browser, path):
    with browser.new_page(viewport={"width": 1300, "height": 900}) as page:
        faults = []
        page.route(lambda url: url.startswith("http"), lambda route: route.abort())
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("() => window.MathJax?.startup.promise")
        faults += page.evaluate(FAULTS)
        faults += filter(is_broken, page.evaluate("[...document.links].map(link => link.href)"))
        assert not faults
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("width", [1300, 390])
def test_the_one_search_button_leads_to_a_chapter(browser, width):
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.goto((HTML / "glossary.html").as_uri())
        page.locator(".search-button__button:visible").click()  # refuses if there are two
        page.locator("input[type=search]:visible").fill("vine")
        page.keyboard.press("Enter")
        assert page.wait_for_selector("ul.search a[href*='chapters/copula']")


def test_a_phone_can_open_the_table_of_contents(browser):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto((HTML / "glossary.html").as_uri())
        page.locator(".bd-header-article .primary-toggle").click()
        page.locator(".bd-docs-nav").get_by_text("Quick start").click()
        page.wait_for_url("**/quick_start.html")
