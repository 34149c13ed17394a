"""The course's packs, in a real browser. `make browse` runs this after `make course`."""

import pytest

from tests.browser import FAULTS, ROOT, browser, opened  # noqa: F401 (a fixture)

PACK = ROOT / "_build/course/instructor"
DECKS = [f"slides/{path.stem}.html" for path in sorted(ROOT.glob("course/slides/*.md"))]
DOCUMENTS = ["index.html", "guide.html", "exam/answers.html"]
OVERFLOWING = """() => [...document.querySelectorAll('.slide')].filter(slide => {
    const foot = slide.querySelector('footer').getBoundingClientRect().top;
    const parts = [...slide.querySelectorAll(':scope > :not(footer), pre, .box, .columns > *')];
    const tooLow = own => own.getBoundingClientRect().bottom > foot + 1;
    return parts.some(own => tooLow(own) || own.scrollWidth > own.clientWidth + 2);
}).map(slide => slide.parentNode.id)"""


@pytest.mark.parametrize("name", [*DECKS, *DOCUMENTS])
def test_a_page_opens_offline_and_each_slide_holds_its_content(browser, name):  # noqa: F811
    with opened(browser, (PACK / name).as_uri()) as page:
        assert page.evaluate(FAULTS) == []
        assert page.evaluate(OVERFLOWING) == []


def test_keys_turn_the_slides_and_the_speakers_window_follows(browser):  # noqa: F811
    with opened(browser, (PACK / DECKS[0]).as_uri()) as page:
        with page.expect_popup() as popup:
            page.keyboard.press("s")
        for key in "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft":
            page.keyboard.press(key)
        third = page.locator("section").nth(2)
        assert third.bounding_box()["y"] == pytest.approx(0, abs=1)
        assert popup.value.locator("h2").inner_text().startswith("3. ")
        assert not third.locator("aside").is_visible()
        page.keyboard.press("n")
        assert third.locator("aside").is_visible()
