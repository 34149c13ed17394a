"""The built book, in a real browser. `make browse` runs this after `make book`."""

import json
import re
import shutil
import tarfile
import zipfile
from contextlib import contextmanager
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
HTML = ROOT / "_build/html"
PAGES = [path for path in sorted(HTML.rglob("*.html")) if "_static" not in path.parts]
# These come from three templates, so the browser opens one in twenty. All have their links checked.
TEMPLATED = [p for p in PAGES if p.relative_to(HTML).parts[0] in ("_modules", "algorithms", "api")]
OPENED = sorted(set(PAGES) - set(TEMPLATED)) + TEMPLATED[::20]
CLAIMS = pd.read_csv(ROOT / "data/results/claims.csv")
DESKTOP = 1300
PHONE = 390
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FAULTS = r"""() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const texts = all(':is(article, .slide, aside, .document) :is(p, li, figcaption)');
    const prose = texts.map(element => {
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

expect.set_options(timeout=30_000)  # a long chapter loads slowly on a busy machine


@pytest.fixture(scope="module")
def browser():
    found = [*filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))]
    assert found, "install Chromium or Chrome"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found[0], args=QUIET)


@contextmanager
def opened(browser, address, width=DESKTOP):
    """A page of the book, which must log no error and make no outside request while it is used."""
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        faults = []
        page.route(lambda url: url.startswith("http"), lambda route: route.abort())
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto(urljoin(f"{HTML.as_uri()}/", address))
        page.evaluate("() => window.MathJax?.startup.promise")
        yield page
        assert not faults


@cache
def attributes(path):
    """The identifiers on a page, and the addresses that it links to."""
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(dict(attributes))
    parser.feed(path.read_text("utf-8"))
    return {tag.get("id") for tag in tags}, {tag["href"] for tag in tags if "href" in tag}


@cache
def is_broken(link):
    address = urlsplit(link)
    path, anchor = Path(unquote(address.path)), unquote(address.fragment)
    return address.scheme == "file" and not (
        path.exists() and (not anchor or anchor in attributes(path)[0])
    )


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return Path(download.value.path()).read_text("utf-8")


def test_every_link_leads_somewhere():
    assert HTML / "index.html" in PAGES
    links = {urljoin(path.as_uri(), link) for path in PAGES for link in attributes(path)[1]}
    assert sorted(filter(is_broken, links)) == []


@pytest.mark.parametrize("path", OPENED, ids=lambda path: str(path.relative_to(HTML)))
def test_a_page_is_whole_and_fits_a_phone(browser, path):
    with opened(browser, path.as_uri()) as page:
        assert page.evaluate(FAULTS) == []
        assert page.locator("script[src*=tex-svg]").count() <= 1
        page.set_viewport_size({"width": PHONE, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_search_finds_a_chapter_first_and_shows_an_excerpt(browser, width):
    with opened(browser, "glossary.html", width) as page:
        page.locator(".search-button__button:visible").click()  # refuses if there are two
        page.locator("input[type=search]:visible").fill("Mallows")
        page.keyboard.press("Enter")
        first = page.locator("ul.search li").first
        expect(first.locator("a")).to_have_attribute("href", re.compile("9_permutations"))
        expect(first.locator(".context mark")).to_have_text("Mallows")


def test_a_phone_can_open_the_table_of_contents(browser):
    with opened(browser, "glossary.html", PHONE) as page:
        page.locator(".bd-header-article .primary-toggle").click()
        page.locator(".bd-docs-nav").get_by_text("Quick start").click()
        page.wait_for_url("**/quick_start.html")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize("space", ["real", "bits"])
def test_the_explorer_plays_pauses_and_scrubs(browser, space, width):
    with opened(browser, "explorer.html", width) as page:
        page.clock.install()
        box = page.locator(f".explorer[data-space={space}]")
        status = box.locator(".status").first

        def pictures():
            return box.locator("canvas").evaluate_all("all => all.map(own => own.toDataURL())")

        expect(status).to_contain_text("Generation 0")
        at_first = pictures()
        box.get_by_role("slider").fill("2")
        expect(status).to_contain_text("Generation 2")
        assert pictures()[0] != at_first[0] and pictures()[-1] != at_first[-1]

        box.get_by_role("button", name="Play").click()
        page.clock.run_for(1100)
        box.get_by_role("button", name="Pause").click()
        paused_at = box.get_by_role("slider").input_value()
        page.clock.run_for(2000)
        assert box.get_by_role("slider").input_value() == paused_at != "2"


def test_every_choice_of_the_explorer_draws_to_its_last_frame(browser):
    with opened(browser, "explorer.html") as page:
        for box in page.locator(".explorer").all():
            problem, algorithm, _ = (box.locator("select").nth(i) for i in range(3))
            expect(algorithm).to_be_visible()
            for name in problem.locator("option").all_inner_texts():
                problem.select_option(name)
                for own in algorithm.locator("option").all_inner_texts():
                    algorithm.select_option(own)
                    slider = box.get_by_role("slider")
                    slider.fill(slider.get_attribute("max"))
                    expect(box.locator(".halves a").first).to_have_text(own)


def test_the_catalogue_is_filtered_and_leads_to_an_algorithm_and_its_source(browser):
    with opened(browser, "manual/catalogue.html") as page:
        page.locator("select[name=space]").select_option("binary")
        page.locator("select[name=family]").select_option("pairwise")
        names = page.locator(".filtered tbody tr:visible td:first-child a")
        expect(names).to_have_text(["BMDA", "COMIT", "MIMIC"])
        names.last.click()
        expect(page.locator("article a[href*='2_pairwise']").first).to_be_visible()
        page.get_by_text("[source]").click()
        expect(page.locator("#mimic")).to_contain_text("def mimic")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_scoreboard_is_filtered_and_leads_to_a_claims_own_row(browser, width):
    wanted = CLAIMS.query("part == 'gaussian' and verdict == 'differs'")
    with opened(browser, "scoreboard.html?verdict=differs", width) as page:
        page.locator("select[name=survey]").select_option("Gaussian models (Bengoetxea et al.)")
        expect(page.locator(".count")).to_contain_text(f"of {len(wanted)} claims")
        page.reload()  # the address keeps the choices
        expect(page.locator(".count")).to_contain_text(f"of {len(wanted)} claims")
        page.locator(".filtered tbody tr:visible a").first.click()
        page.wait_for_url("**/chapters/gaussian/*")
        expect(page.locator("tr:target")).to_contain_text(wanted["claim"].iloc[0])
        expect(page.locator("tr:target")).to_be_in_viewport()


def test_a_table_gives_its_csv_and_a_figure_enlarges_on_a_phone(browser):
    with opened(browser, "chapters/linkage/2_pairwise.html", PHONE) as page:
        table = page.locator(".text_html:has(> a.csv):visible").first
        lines = downloaded(page, table.locator("a.csv")).splitlines()
        assert len(lines) == table.locator("tr").count() > 1
        page.get_by_role("button", name="Enlarge").first.click()
        assert page.locator("dialog.enlarged img").bounding_box()["width"] > 1.5 * PHONE
        page.get_by_role("button", name="Close").last.click()
        expect(page.locator("dialog.enlarged")).to_have_count(0)


def test_an_animation_waits_and_can_be_scrubbed(browser):
    with opened(browser, "chapters/introduction/1_loop.html") as page:
        animation = page.locator(".animation").first
        expect(animation.get_by_role("button")).to_have_text("Play")
        before = animation.locator("img").screenshot()
        animation.get_by_role("slider").fill("3")
        assert animation.locator("img").screenshot() != before


def test_a_copied_example_is_plain_code_that_runs(browser):
    with opened(browser, "algorithms/umda.html") as page:
        page.evaluate("document.oncopy = () => (window.copied = document.activeElement.value)")
        page.locator("button.copybtn").first.click(force=True)
        code = page.evaluate("window.copied")
    assert "umda" in code
    exec(code, {})


def test_the_site_carries_the_wheel_and_the_source():
    _, links = attributes(HTML / "get_the_code.html")
    archive, wheel = (
        next(HTML / own for own in links if own.endswith(end)) for end in (".tar.gz", ".whl")
    )
    with zipfile.ZipFile(wheel) as files:
        assert "edalib/study/book/shipped/data/results/claims.csv" in files.namelist()
    with tarfile.open(archive) as files:
        names = {name.partition("/")[2] for name in files.getnames()}
    assert {"Makefile", "book/build.py", "data/results/claims.csv"} <= names
    unpublished = ("_build", ".venv", "course/assignments", "course/exam", "tests/course/grading")
    assert not any(name.startswith(unpublished) for name in names)


def test_the_download_button_gives_a_notebook_that_is_ready_to_run(browser):
    with opened(browser, "chapters/linkage/2_pairwise.html") as page:
        button = page.locator(".btn-download-source-button").first.evaluate("link => link.href")
        assert button == page.locator("article a[href$='.ipynb']").evaluate("link => link.href")
    cells = json.loads(Path(unquote(urlsplit(button).path)).read_text("utf-8"))["cells"]
    assert 'profile = "quick"' in "".join(cells[1]["source"])
    assert not any(cell.get("outputs") for cell in cells)
