from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.services.browser import chromium
from tests.support import HOST, Folder, html, redirect, response

pytestmark = pytest.mark.services

SCRIPT = "<script>window.attacked = 1</script><img src=x onerror='window.attacked = 1'>"
JAVASCRIPT = "javascript:window.attacked=1"
PATHS = [f"/{'shop' if number % 2 else 'blog'}/{number}" for number in range(40)]


def crawl(is_after):
    yield response("/", html("Home", [*PATHS, "/hop", JAVASCRIPT], body=f'<a href="/shop/1">&lt;{SCRIPT[1:7]}&gt;</a>'))
    yield redirect("/hop", JAVASCRIPT if is_after else "/")
    for number, path in enumerate(PATHS):
        title, head = f"Page {number}", ""
        if is_after and number == 2:
            title, head = SCRIPT, f'<link rel="canonical" href="{JAVASCRIPT}">'
        elif is_after:
            title = f"Renamed {number}"
        yield response(path, html(title, PATHS[number // 2 : number], head), 500 if is_after and number == 1 else 200)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("browser"))
    project.crawl("2026-03-01", crawl(is_after=False))
    project.crawl("2026-03-02", crawl(is_after=True))
    (project.day("2026-03-02") / "more.csv").write_text(f"url,status\n{JAVASCRIPT},200\n")
    return Path(project.cli("report").out.strip()).as_uri()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, report):
    """Fails its test on any console message, script error or request for anything but the report."""
    page, noise = browser.new_page(), []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(error))
    page.on("request", lambda request: noise.append(request.url))
    page.goto(report)
    yield page
    page.close()
    assert noise == [report]


def urls(page, section):
    return page.locator(f"#{section} tbody tr:visible td.url")


def test_search_and_filters_combine(page):
    search = page.get_by_label("Search Findings")
    search.fill("RENAMED 13")
    expect(urls(page, "findings")).to_have_text(["/shop/13"])
    search.fill(f"{HOST}/blog/38")
    expect(urls(page, "findings")).to_have_text(["/blog/38"])
    page.get_by_label("Filter Findings by segment").select_option("/shop/")
    expect(page.locator("#findings output")).to_contain_text("0 of ")
    search.fill("")
    page.get_by_label("Filter Findings by kind").select_option("Became an error")
    expect(urls(page, "findings")).to_have_text(["/shop/1"])
    page.get_by_label("Filter Before and after by change").select_option("canonical")
    expect(urls(page, "changes")).to_have_text(["/blog/2"])


def test_sorting_covers_hidden_rows_and_works_by_keyboard(page):
    page.get_by_label("Search Before and after").fill("/shop/")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(urls(page, "changes")).to_have_text(PATHS[1::2][:10])
    page.keyboard.press("Space")
    expect(page.locator("#changes th").first).to_have_attribute("aria-sort", "descending")
    page.locator("#changes .more").press("Enter")
    expect(urls(page, "changes")).to_have_text(PATHS[::-2])
    expect(page.locator("#changes tr:focus td.url")).to_have_text("/shop/19")

    page.locator("#changes").get_by_role("button", name="PageRank").click()
    ranks = [float(text.rstrip("%")) for text in page.locator("#changes tr:visible .rank").all_inner_texts()]
    assert ranks == sorted(ranks, reverse=True)
    assert ranks[0] > ranks[-1]


def test_crawled_text_is_inert(page):
    page.get_by_label("Search Before and after").fill("attacked")
    expect(page.locator("#changes tr:visible", has_text="/blog/2")).to_contain_text(SCRIPT)
    expect(page.locator("#changes tr:visible", has_text="/blog/2")).to_contain_text(JAVASCRIPT)
    page.locator("#redirects").get_by_text(JAVASCRIPT).click()
    assert page.evaluate("window.attacked") is None
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.locator("a:not([href^='https://'], [href^='#'])").count() == 0


@pytest.mark.parametrize("width", [320, 390, 820, 1280])
def test_nothing_scrolls_sideways(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_dark_mode_follows_the_system(page):
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")


def test_every_row_is_there_without_scripts(browser, report):
    page = browser.new_page(java_script_enabled=False)
    page.goto(report)
    assert set(PATHS) <= set(urls(page, "changes").all_inner_texts())
    expect(page.get_by_label("Search Findings")).to_be_hidden()
