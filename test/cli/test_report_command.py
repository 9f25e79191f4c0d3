import base64
import csv
import io
import json
import re
import shutil

import cv2
import numpy as np
import pytest
from browser import open_browser
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.maps.page.images import PALETTE
from radar_despeckle.gpr.settings import SurveySettings
from radar_despeckle.gpr.simulator import Road, Target, survey
from radar_despeckle.pipelines.mosaic import Mosaic
from radar_despeckle.pipelines.report import cracks, sheets, write_report
from radar_despeckle.pipelines.survey import build_mosaic, write_mosaic

STATIONS, LEFT, RIGHT = (3.0, 9.0), -1.1, 0.3
CRACKS = tuple(Target("crack", (at, LEFT), (at, RIGHT), 0.08, 0.2, 0.8, 0.02) for at in STATIONS)
ROAD = Road(12, 3, CRACKS, layers=(), heading=2.2, stones=2.0)
NAME = '=1+1;@A1 <b id="made">Straße & "Weg" {{ 7 * 7 }}'
NOTE = "</script><i id='made'>a.rd3</i> has no usable positions."


@pytest.fixture(scope="module")
def mosaic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / NAME
    with Mosaic(folder, create=True) as mosaic:
        settings = SurveySettings.of(permittivity=6.0, max_depth=0.4, slices=8)
        report = build_mosaic([lane.line for lane in survey(ROAD, 2)], mosaic, settings)
        report.notes.append(NOTE)
        report.earlier_runs.append(["Silent channels, left out: 7."])
        write_mosaic(mosaic, report)
    return folder


@pytest.fixture(scope="module")
def page(mosaic):
    write_report(mosaic, mosaic.parent / "report.html")
    return mosaic.parent / "report.html"


@pytest.fixture(scope="module")
def browser(page):
    with open_browser(page.parent) as browser:
        yield browser


@pytest.fixture
def shown(browser, page):
    browser.get(page.as_uri())
    yield lambda selector: browser.find_elements(By.CSS_SELECTOR, selector)
    assert browser.get_log("browser") == []


def content(url):
    return base64.b64decode(url.partition(",")[2])


def strength(png):
    """From 0 to 1, for each pixel of a picture in the page's colours; 0 for any other."""
    rgb = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)[..., ::-1].astype(int)
    unlike = np.abs(rgb[:, :, None] - PALETTE).sum(axis=3)
    return np.where(unlike.min(axis=2) > 40, 0, unlike.argmin(axis=2) / (len(PALETTE) - 1))


def table_of(page):
    url = re.search(r'href="(data:text/csv[^"]*)"', page.read_text())[1]
    return list(csv.DictReader(io.StringIO(content(url).decode("utf-8-sig"))))


def test_the_csv_has_the_cracks_by_chainage_as_in_the_geojson(mosaic, page):
    rows = table_of(page)
    assert [float(row["chainage"]) for row in rows] == pytest.approx(STATIONS, abs=0.1)
    # The first lane runs 0.62 m left of the road's middle.
    assert [float(row["offset"]) for row in rows] == pytest.approx([0.22, 0.22], abs=0.15)
    features = {f["id"]: f for f in json.loads((mosaic / "cracks.geojson").read_text())["features"]}
    for row in rows:
        for name, value in features[int(row["geojson_id"])]["properties"].items():
            assert float(row[name]) == pytest.approx(value, abs=1e-7)
        assert row["survey"] == NAME.replace("=", "'=", 1).replace(";@", ";'@")


def test_names_and_notes_stay_text_and_nothing_is_fetched(browser, shown, mosaic):
    assert shown("h1")[0].text == NAME and not shown("#made")
    said = [item.text for item in shown(".notes li")]
    assert set(json.loads((mosaic / "report.json").read_text())["summary"]) <= set(said)
    assert NOTE in said and "Silent channels, left out: 7." in said
    assert browser.execute_script(
        "return [...document.images].every(i => i.naturalWidth && i.src.startsWith('data:'))"
    )


def test_the_depth_control_shows_each_crack_under_its_coordinates(browser, shown):
    (control,), (picture,) = shown(".depth-control"), shown(".slice img")
    shown(".mark-control")[0].click()
    control.send_keys(Keys.HOME)
    above = picture.get_attribute("src")
    control.send_keys(Keys.RIGHT, Keys.RIGHT)
    assert "0.100 to 0.150 m deep" in shown(".sheet h3")[0].text
    assert picture.get_attribute("src") != above and not shown(".mark")[0].is_displayed()

    # The picture and the pointer's text each change some frames after their cause.
    browser.execute_async_script(
        "const [picture, done] = arguments; picture.scrollIntoView({block: 'center'});"
        "picture.decode().then(() => requestAnimationFrame(() => requestAnimationFrame(done)))",
        picture,
    )
    seen, pointer = strength(content(picture.get_property("currentSrc"))), shown(".pointer")[0]
    scale = np.divide([picture.rect["height"], picture.rect["width"]], seen.shape)[:, None]
    rows, columns = (np.nonzero(seen > 0.7) - np.array(seen.shape)[:, None] / 2) * scale
    for station, half in zip(STATIONS, (-1, 1), strict=True):
        x, y = (int(np.median(values[columns * half > 0])) for values in (columns, rows))
        ActionChains(browser, 0).move_to_element(shown(".controls")[0]).perform()
        WebDriverWait(browser, 30).until_not(lambda _: pointer.text)
        ActionChains(browser, 0).move_to_element_with_offset(picture, x, y).perform()
        text = WebDriverWait(browser, 30).until(lambda _: pointer.text)
        place = complex(*map(float, re.findall(r"[\d.]+", text)))
        assert abs(place - ROAD.place(station, (LEFT + RIGHT) / 2)) < 0.2


def test_marks_sections_and_close_ups_agree_on_the_cracks(shown):
    marks = [mark.rect["x"] + mark.rect["width"] / 2 for mark in shown(".mark")]
    assert len(marks) == len(shown(".section")) == len(shown(".close-up img")) == 2
    for section in shown(".section"):
        seen = strength(content(section.get_attribute("src")))
        assert seen[-1].max() < 0.7 * seen[1:5].max()  # the cracks end 0.28 m down
        profile = seen[1:5].mean(axis=0)
        first, second = np.array_split(profile, 2)
        peaks = np.array([first.argmax(), len(first) + second.argmax()]) / len(profile)
        assert section.rect["x"] + peaks * section.rect["width"] == pytest.approx(marks, abs=8)
    for close_up in shown(".close-up img"):
        rows = strength(content(close_up.get_attribute("src"))).mean(axis=1)
        assert abs(rows.argmax() / len(rows) - 0.5) < 0.06 and rows.max() > 4 * np.median(rows)


def test_a_crack_leads_to_its_sheet_and_depth_and_the_csv_is_saved(browser, shown, page):
    shown(".depth-control")[0].send_keys(Keys.END)
    shown("tbody a")[0].click()
    assert (
        shown(".sheet:target") and 1 <= int(shown(".depth-control")[0].get_property("value")) <= 5
    )
    shown("#csv")[0].click()
    saved = page.with_name("cracks.csv")
    WebDriverWait(browser, 30).until(lambda _: saved.exists() and saved.stat().st_size)
    assert list(csv.DictReader(io.StringIO(saved.read_text("utf-8-sig")))) == table_of(page)


def test_it_prints_without_controls_and_within_the_paper(browser, shown):
    assert 2 <= len(re.findall(rb"/Type /Page\b", base64.b64decode(browser.print_page()))) <= 4
    a4 = {"width": 703, "height": 1000, "deviceScaleFactor": 1, "mobile": False}  # less margins
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", a4)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        assert not any(element.is_displayed() for element in shown("input, nav"))
        assert all(element.is_displayed() for element in shown("img"))
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 703
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_past_its_limits_a_page_is_coarser_and_still_shows_the_cracks(
    mosaic, tmp_path, monkeypatch
):
    monkeypatch.setattr(sheets, "MEASURED_CELLS", 5000)
    monkeypatch.setattr(sheets, "SHORTEST_SHEET", 6.0)
    monkeypatch.setattr(cracks, "CLOSE_UPS", 1)
    (site,) = write_report(mosaic, tmp_path / "coarse.html")
    assert site.reduced and len(site.sheets) == 2
    for sheet, station in zip(site.sheets, STATIONS, strict=True):
        assert sheet.window.cell > 0.2
        at = sheet.window.to_cells(ROAD.place(station, (LEFT + RIGHT) / 2)).round()
        seen = strength(content(sheet.slices[2]))
        assert seen[int(at.imag), int(at.real)] > 0.5 and np.median(seen) < 0.2
    assert "the 1 most confident of 2 cracks" in (tmp_path / "coarse.html").read_text()
    assert len(table_of(tmp_path / "coarse.html")) == 2


def test_sites_are_all_shown_and_a_lost_report_is_named(cli, mosaic, tmp_path):
    for folder in ("all", "all/site_2", "all/site_2 copy"):
        shutil.copytree(mosaic, tmp_path / folder, ignore=shutil.ignore_patterns("*.tif"))
    Mosaic(tmp_path / "all/site_3", create=True).close()
    (tmp_path / "all/site_2/report.json").unlink()
    page = tmp_path / "a.html"
    assert "sites: 2, sheets: 2, cracks: 4" in cli(
        "report", tmp_path / "all", page, "--title", "B7"
    )
    assert [(row["survey"], row["site"][-1]) for row in table_of(page)[1:3]] == [
        ("B7", "1"),
        ("B7", "2"),
    ]
    assert page.read_text().count("report.json is missing or damaged") == 1


def test_the_output_is_guarded(cli, mosaic, tmp_path):
    page = tmp_path / "mine.html"
    page.write_text("mine")
    assert "already exists" in cli("report", mosaic, page, exit_code=1)
    assert "an .html file" in cli("report", mosaic, mosaic / "report.json", exit_code=1)
    assert "is not a mosaic" in cli("report", tmp_path, page, "--overwrite", exit_code=1)
    with claim_output(page):
        assert "another run" in cli("report", mosaic, page, "--overwrite", exit_code=1)
    (tmp_path / "link.html").symlink_to(mosaic / "swaths.sqlite")
    words = "report", mosaic, tmp_path / "link.html", "--overwrite"
    assert "would replace the input" in cli(*words, exit_code=1)
    assert page.read_text() == "mine" and len(list(tmp_path.iterdir())) == 2


def test_a_version_1_mosaic_is_reported_and_left_as_it_was(cli, real_data, tmp_path):
    folder = shutil.copytree(real_data / "released/605db1b/mosaic", tmp_path / "old")
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    cli("report", folder, tmp_path / "old.html")
    text = (tmp_path / "old.html").read_text()
    assert "Placed 161 of 161 scans" in text and "chainage 0.0 to 4.0 m" in text
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_a_real_grid_in_local_coordinates_is_one_sheet(cli, real_data, tmp_path):
    cli("mosaic", real_data / "gpr/flagogna", tmp_path / "grid", "--permittivity", 9, "--slices", 4)
    (site,) = write_report(tmp_path / "grid", tmp_path / "grid.html")
    (sheet,) = site.sheets
    assert sheet.lanes == 104 and len(sheet.sections) == 12 and abs(sheet.window.angle) < 0.01
    text = (tmp_path / "grid.html").read_text()
    assert "need not point north" in text and "Not looked for" in text and "text/csv" not in text
