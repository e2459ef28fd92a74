import re

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from medpodium.config.tasks import Segmentation
from medpodium.io.digests import ABSENT
from medpodium.io.tables import write_table
from medpodium.models.answers import save_files, segmentation_files
from medpodium.preprocess.stage import prepare_cases
from medpodium.preprocess.window import Window
from medpodium.report import pictures
from medpodium.report.gallery import MOST_LISTED, MOST_PAIRS
from support.ranking import class_tables, classification, mask_tables


def captions(page):
    return re.findall(r"<figcaption><strong>(.*?):</strong> ([^<]*)", page)


def test_each_method_shows_three_cases_and_lists_its_failures(lesions):
    page = lesions.draw_cases().read_text()
    assert [(role, case[-1]) for role, case in captions(page)] == [
        *[("Best", "1"), ("Median", "0"), ("Worst", "2")],
        *[("Best", "1"), ("Median", "3"), ("Worst", "2")],
    ]
    assert page.count("<img") == 12
    assert "case000000: there is no prediction" in page
    assert "Private: do not publish" in page
    assert "Made-up" not in page


def test_only_a_changed_mask_is_drawn_again(lesions, monkeypatch):
    first, drawn, draw = lesions.draw_cases().read_text(), [], pictures.overlays
    monkeypatch.setattr(pictures, "overlays", lambda *given: drawn.append(1) or draw(*given))
    assert (lesions.draw_cases().read_text(), drawn) == (first, [])
    mask = lesions.data / "predicted/case000001.png"
    ImageOps.invert(Image.open(mask)).save(mask)
    assert (lesions.draw_cases().read_text() == first, drawn) == (False, [1])


def test_labels_without_images_are_enough(lesions):
    lesions.cases[0]["image_digest"] = ABSENT
    for image in lesions.data.glob("*.png"):
        image.unlink()
    lesions.add("kind", classification(), class_tables([0, 1, 1], {"m": np.array([0, 1, 0])}))
    page = lesions.draw_cases().read_text()
    assert page.count("<img") == 12  # masks on black
    assert page.count("No image<") == 3
    assert "Predicted: a (wrong)" in page


def test_thousands_of_findings_give_a_page_of_bounded_size(lesions):
    for count in range(3000):
        lesions.found("near_duplicate", "info", "outline", "case000000", f"other{count}", "Alike.")
        lesions.found("missing_file", "warning", "outline", f"lost{count}", "", "It is missing.")
    lesions.found("shared_patient", "error", "outline", "case000003", "case000001", "A leak.")
    page = lesions.draw_cases().read_text()
    pairs = [names for _, names in captions(page) if " and " in names]
    assert len(pairs) == MOST_PAIRS
    assert pairs[0] == "case000003 and case000001"
    assert "3,001 pairs" in page
    assert page.count("It is missing.") == MOST_LISTED
    assert len(page) < 300_000


def test_preprocessing_shows_flagged_images_first(lesions):
    lesions.trains = True
    (lesions.data / "case000002.png").write_bytes(b"not a picture")
    index = lesions.results / "work/own/inputs/index.csv"
    crops = prepare_cases(pd.concat(lesions.cases), lesions.data, index, "xray", [8, 8], "", 1)
    write_table(crops, lesions.results / "own/preprocessing.csv")
    page = lesions.draw_cases().read_text().partition("<h3>Preprocessing")[2]
    assert captions(page)[:2] == [("Unreadable", "case000002"), ("Not flagged", "case000000")]
    assert page.count('alt="Before') == page.count('alt="After') == 3
    assert lesions.load().preprocessing == {"ok": 3, "unreadable": 1}


def test_a_method_that_kept_its_probabilities_gets_their_map(lesions):
    chances = np.full((2, 8, 8), 0.5, np.float32)
    folder, image = lesions.folder("outline", "entry1") / "predictions", lesions.data / "x.png"
    save_files(folder, "case000001", segmentation_files(image, chances, Window.whole((8, 8)), [1]))
    page = lesions.draw_cases().read_text()
    assert re.findall(r'alt="Probability of (\w+)', page) == ["case000001"]


def test_a_team_whose_folder_cannot_be_read_is_only_listed(run):
    tables = mask_tables({"a; b": {"dice": [np.nan]}})
    problems = [("a; b", "case000000", "unreadable", "cannot be listed")]
    task = Segmentation(labels={1: "x"}, metrics="dice")
    page = run.add("t", task, tables, problems=problems, unranked=["a; b"]).draw_cases().read_text()
    assert "case000000: cannot be listed" in page
