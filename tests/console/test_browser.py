"""The demo, used in Chromium as its owner and a visitor would."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

from edgesent_bench.processes import LOOPBACK, Process, free_port
from support.browser import LAPTOP, PHONE, chromium
from support.tools import EDGESENT

expect.set_options(timeout=30_000)
on_each_screen = pytest.mark.parametrize("screen", [PHONE, LAPTOP], ids=["phone", "laptop"])


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("demo"), free_port()
    command = [*EDGESENT, "demo", "--console", "--port", port]
    with Process(command, folder / "demo.log", {"TMPDIR": str(folder)}) as process:
        process.wait_for_output("Ctrl-C")
        yield f"http://{LOOPBACK}:{port}", re.search(r"password is (\w+)", process.output())[1]
        assert process.stop() == 0
    assert [file.name for file in folder.iterdir()] == ["demo.log"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(demo, browser, keep):
    """Pages that must load nothing from elsewhere, and have no error in a script."""
    faults = []

    def new(screen=LAPTOP, **options):
        page = keep(browser.new_context(base_url=demo[0], viewport=screen, **options)).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        page.on("request", lambda sent: sent.url.startswith(demo[0]) or faults.append(sent))
        return page

    yield new
    assert faults == []


@pytest.fixture
def sign_in(demo, new_page):
    def signed_in(screen=LAPTOP, **options):
        (page := new_page(screen, **options)).goto("/")
        page.get_by_label("Password").fill(demo[1])
        click(page, "Sign in")
        expect(page).to_have_title("Overview")
        return page

    return signed_in


def click(where, name, role="button"):
    where.get_by_role(role, name=name, exact=True).click()


def comment(page, text):
    page.goto("/feedback?place=Terrace")
    page.get_by_label("How was it?").fill(text)
    click(page, "Send")
    expect(page.get_by_role("heading")).to_have_text("Thank you!")


@on_each_screen
def test_a_complaint_appears_by_itself_and_is_corrected_dealt_with_and_deleted(
    sign_in, new_page, screen
):
    owner = sign_in(screen)
    click(owner, "Inbox", "link")
    comment(new_page(screen), "😀 <i>Lovely</i> terrace, but the toilets were filthy")
    card = owner.get_by_role("article").filter(has_text="<i>Lovely</i>")
    expect(card.locator("mark")).to_have_text("but the toilets were filthy")
    click(card, "negative")
    expect(card.get_by_role("button", pressed=True)).to_have_text("negative")
    assert 'filthy",negative' in owner.request.get("/corrections.csv").text()
    click(card, "Dealt with")
    expect(card.get_by_role("button", pressed=True)).to_have_count(2)
    card.get_by_text("Delete", exact=True).click()
    click(card, "Delete for good")
    expect(card).to_have_count(0)
    assert "Lovely</i>" not in owner.request.get("/inbox/comments.csv?view=all").text()


@on_each_screen
def test_every_page_fits_the_screen_and_names_its_controls(sign_in, screen):
    page = sign_in(screen)
    for path in (
        "/",
        "/inbox",
        "/collect",
        "/collect/sign",
        "/corrections",
        "/devices",
        "/feedback",
    ):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == screen["width"], path
        controls = page.locator("body").aria_snapshot()
        assert not re.search(r'- (?:button|link|img|\w+box|spinbutton)(?! ")', controls), path


def test_a_theme_leads_to_its_comments_which_are_marked_as_samples(sign_in):
    page = sign_in()
    with page.expect_navigation():
        page.get_by_label("Place").select_option("Counter")
    theme = page.get_by_role("link", name=re.compile("^Speed and waiting")).first
    count = int(theme.locator(".count").inner_text())
    theme.click()
    expect(page.get_by_role("article").filter(has_text="Sample")).to_have_count(count)


@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_back_button_shows_no_earlier_visitors_words(new_page, has_scripts):
    comment(page := new_page(PHONE, java_script_enabled=has_scripts), "Between you and me")
    page.go_back(wait_until="commit")
    expect(page.get_by_label("How was it?")).to_have_value("")


def test_the_form_resets_itself_with_no_scripts(new_page):
    (page := new_page(PHONE, java_script_enabled=False, locale="fr-CA")).goto(
        "/feedback?place=Terrace"
    )
    click(page, "Deutsch", "link")
    page.get_by_label("Wie war es?").fill("Sehr gut")
    click(page, "Senden")
    expect(page.get_by_role("heading")).to_have_text("Vielen Dank!")
    expect(page.get_by_role("button")).to_have_text("Envoyer")
    expect(page.get_by_text("Terrace")).to_be_visible()


def test_words_left_on_a_tablet_go_away(new_page):
    (page := new_page()).clock.install()
    page.goto("/feedback")
    page.get_by_role("textbox").fill("Never mind")
    page.clock.fast_forward("04:00")
    expect(page.get_by_role("textbox")).to_have_value("")


def test_an_upload_asks_and_keeps_its_file(sign_in):
    page, today = sign_in(), date.today()
    page.goto("/collect")
    rows = f"date,date paid,text\n{today},{today},From a file\n{today},{today},From it too\n"

    page.get_by_label("File", exact=True).set_input_files(
        {"name": "old.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    )
    click(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text("name one with “Date column”")
    page.get_by_label("Date column").fill("date")
    click(page, "Upload")
    expect(page.get_by_role("status")).to_contain_text("Added from old.csv: 2.")
    expect(page.get_by_role("article")).to_have_count(2)
