"""The identification test's page in Chromium, at the size of a phone."""

import csv
import json
import shutil

import av
import numpy as np
import pytest

from articulens.core.web.quiz_page import write_quiz_page
from articulens.core.web.quiz_rounds import QuizRound

playwright = pytest.importorskip("playwright.sync_api")
# Chrome comes first, since some builds of Chromium play no H.264.
CHROMIUM = shutil.which("google-chrome") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

GROUPS = (["ai", "ia", "ao", "ua"], ["=1+1", '</script><b>"知,'])
SPEAKER = "王小明 class 3B"
LABELS = [label for group in GROUPS for label in group]


def write_clip(path, width):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", 2, width=width, height=16)
        frame = av.VideoFrame.from_ndarray(np.zeros((16, width, 3), np.uint8))
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """Open the page. A clip's width encodes its label."""
    directory = tmp_path_factory.mktemp("quiz")
    clips = {
        label: write_clip(directory / f"{n}.mp4", 32 + 2 * n) for n, label in enumerate(LABELS)
    }
    rounds = [
        (QuizRound(number, SPEAKER, {}), {label: clips[label] for label in labels})
        for number, labels in enumerate(GROUPS, 1)
    ]
    write_quiz_page(directory / "index.html", rounds)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        tab = browser.new_context(offline=True, has_touch=True, is_mobile=True).new_page()
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.goto((directory / "index.html").as_uri())
        yield tab


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": 390, "height": 660})
    tab.evaluate("localStorage.clear()")
    tab.reload()
    return tab


def start_test(page, name):
    page.fill("#name", name)
    page.press("#name", "Enter")


def get_displayed_labels(page):
    page.wait_for_function("() => [...document.querySelectorAll('video')].every(v => v.videoWidth)")
    widths = page.locator("video").evaluate_all("videos => videos.map(v => v.videoWidth)")
    return [LABELS[(width - 32) // 2] for width in widths]


def choose_label(page, index, label):
    button = page.locator("figure").nth(index).get_by_role("button", name=label, exact=True)
    button.dispatch_event("click")


def answer_round(page, mistakes):
    for index, label in enumerate(get_displayed_labels(page)):
        choose_label(page, index, mistakes.get(label, label))
    page.click("#next")


def take_test(page, name, mistakes):
    start_test(page, name)
    for _ in GROUPS:
        answer_round(page, mistakes)
    return page.inner_text("#score")


def get_page_width(page):
    return page.evaluate("document.documentElement.scrollWidth")


def get_people_summary(page):
    return page.text_content("#people").removeprefix("People 人数: ").strip()


def upload_csv(page, path, expected_summary):
    page.set_input_files("#files", path)
    playwright.expect(page.locator("#people")).to_contain_text(expected_summary)


def create_legacy_answers(sitting_id, name, speaker=SPEAKER):
    """Return one person's correct answers as version 0.1 stored them."""
    return [
        [sitting_id, name, str(number), speaker, label, label]
        for number, labels in enumerate(GROUPS, 1)
        for label in labels
    ]


def download_csv(page, button, path):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_label_is_used_once_and_all_before_the_next_round(page):
    start_test(page, "Mei")
    labels = get_displayed_labels(page)
    for index in range(len(labels)):
        choose_label(page, index, labels[0])
    assert page.locator("[aria-pressed=true]").count() == 1
    assert page.is_disabled("#next")


def test_clips_and_rounds_are_shuffled(page):
    orders = page.evaluate(
        """() => Array.from({length: 30}, () => {
            document.getElementById("start").onsubmit(new Event("submit"));
            return [...document.querySelectorAll("video")].map((video) => video.src).join();
        })"""
    )
    assert len(set(orders)) > 4


def test_answers_are_scored_kept_and_saved_as_table_2(page, tmp_path):
    assert take_test(page, "=Mei, <i>", {}) == "=Mei, <i>: 6 / 6"
    download_csv(page, "#save-mine", tmp_path / "mei.csv")
    page.evaluate("localStorage.clear()")  # The next pupil is at another computer.
    page.reload()
    assert take_test(page, "Li", {"ai": "ia", "ia": "ai"}) == "Li: 4 / 6"
    page.reload()
    page.click("summary")
    (tmp_path / "other.csv").write_text("a,b\n")
    page.set_input_files("#files", [tmp_path / n for n in ("mei.csv", "mei.csv", "other.csv")])
    playwright.expect(page.locator("#message")).to_contain_text("other.csv holds no answers")
    assert page.inner_text("#people").endswith("2. Li, =Mei, <i>")
    table = download_csv(page, "#save-all", tmp_path / "class.csv")
    assert table[:6] == [
        ["Test group 1"],
        ["Speaker", "ai", "ia", "ao", "ua", "Mean"],
        ["S1", "0.50", "0.50", "1.00", "1.00", "0.75"],
        ["Test group 2"],
        ["Speaker", "'=1+1", GROUPS[1][1], "Mean"],
        ["S1", "1.00", "1.00", "1.00"],
    ]
    assert [row[1] for row in table[8:]] == ["Li"] * 6 + ["'=Mei, <i>"] * 6


def test_the_page_contains_no_directory_name(page):
    source = page.content()
    assert "王小明" not in source and json.dumps("王小明")[1:-1] not in source
    assert "class 3B" not in source


def test_a_reload_keeps_the_choices_the_score_and_the_save_button(page, tmp_path):
    start_test(page, "Ana")
    labels = get_displayed_labels(page)
    choose_label(page, 1, labels[1])
    page.reload()
    assert get_displayed_labels(page) == labels
    assert page.locator("figure").nth(1).locator("[aria-pressed=true]").inner_text() == labels[1]
    for _ in GROUPS:
        answer_round(page, {})
        page.reload()
    assert page.inner_text("#score") == "Ana: 6 / 6"
    assert len(download_csv(page, "#save-mine", tmp_path / "ana.csv")[8:]) == 6
    page.click("#again")
    page.reload()
    assert page.is_visible("#name") and get_people_summary(page) == "1. Ana"


@pytest.mark.parametrize("width", [320, 390])
def test_each_screen_fits_a_phone_and_opens_at_its_top_with_the_focus(page, width):
    page.set_viewport_size({"width": width, "height": 400})
    assert get_page_width(page) == width
    start_test(page, "W" * 60)
    for heading in ("progress", "score"):
        assert get_page_width(page) == width
        answer_round(page, {})
        assert page.evaluate("[scrollY, document.activeElement.id]") == [0, heading]
    page.click("summary")
    assert get_page_width(page) == width
    page.click("#again")
    assert page.evaluate("document.activeElement.id") == "name"


def test_a_retake_replaces_the_first_attempt_in_the_table(page, tmp_path):
    take_test(page, "Ana Li", {"ai": "ia", "ia": "ai"})
    download_csv(page, "#save-mine", tmp_path / "first.csv")
    page.click("summary")
    page.click("#clear")
    take_test(page, "ana  li ", {})
    upload_csv(page, tmp_path / "first.csv", "1. ana  li (×2)")
    table = download_csv(page, "#save-all", tmp_path / "class.csv")
    assert table[2] == ["S1", *["1.00"] * 5]
    assert len(table[8:]) == 12
    page.click("#again")
    page.fill("#name", "ANA LI")
    assert page.is_visible("#retake-hint")


def test_clear_holds_in_every_tab_and_a_file_can_be_added_again(page, tmp_path):
    take_test(page, "Ana", {})
    download_csv(page, "#save-mine", path := tmp_path / "ana.csv")
    with page.context.new_page() as second_tab:
        second_tab.goto(page.url)
        page.click("summary")
        upload_csv(page, path, "1. Ana")
        assert page.input_value("#files") == ""
        page.click("#clear")
        take_test(second_tab, "Bo", {})
        assert get_people_summary(second_tab) == "1. Bo"
    upload_csv(page, path, "2. Bo, Ana")


def test_formulas_are_escaped_in_the_csv_and_restored_from_it(page):
    names = [" =1+1", "\u3000@SUM(A1)", "\u200b-2", "＝1", "a;=1", "\t+1", "'Ana", "Li-Na"]
    rows = [["t1", name] for name in names]
    text = page.evaluate("rows => formatCsv([COLUMNS, ...rows])", rows)
    cells = [row[1] for row in csv.reader(text.splitlines()[1:])]
    assert [cell[0] for cell in cells[:4]] == ["'"] * 4
    assert cells[4:] == ["a;'=1", "\t'+1", "''Ana", "Li-Na"]
    assert page.evaluate("parseAnswerRows", text.removeprefix("\ufeff"))[:-1] == rows


def test_answers_stored_and_saved_by_version_0_1_load(page, tmp_path):
    stores = {
        "articulens-quiz-1": create_legacy_answers("sab12", "Ana"),
        "articulens-quiz-2": create_legacy_answers("scd34", "Other", speaker="another speaker"),
        "articulens-quiz-3": {"damaged": True},
    }
    for key, value in stores.items():
        page.evaluate("([key, value]) => localStorage[key] = value", [key, json.dumps(value)])
    page.reload()
    assert get_people_summary(page) == "1. Ana"
    with (path := tmp_path / "bo.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([["Sitting", "Name"], *create_legacy_answers("sef56", "Bo")])
    page.click("summary")
    upload_csv(page, path, "2. Ana, Bo")
    page.click("#clear")
    page.reload()
    assert get_people_summary(page) == "0."


def test_without_storage_the_test_works_and_warns(page):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    assert take_test(page, "Ana", {}) == "Ana: 6 / 6"
    assert page.is_visible("#storage-warning") and get_people_summary(page) == "1. Ana"


@pytest.mark.parametrize(
    ("encoding", "answer", "message"),
    [("gbk", "ia", "li.csv is not UTF-8"), ("utf-8", "ei", "t1,李,1,S1,ia,ei")],
)
def test_a_csv_that_cannot_be_read_whole_is_refused(page, tmp_path, encoding, answer, message):
    text = f"Sitting,Name\nt1,李,1,S1,ai,ai\nt1,李,1,S1,ia,{answer}\n"
    (path := tmp_path / "li.csv").write_text(text, encoding=encoding)
    page.set_input_files("#files", path)
    playwright.expect(page.locator("#message")).to_contain_text(message)
    assert get_people_summary(page) == "0."
