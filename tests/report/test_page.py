import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from medpodium.config.tasks import Classification
from medpodium.report.page import write_report
from support.ranking import BIOMETRY, FETA, class_tables, feta_arrays, length_tables, mask_tables

TRUTH = np.repeat([0, 1], [6, 4])
ANSWERS = {
    "good": [0, 0, 0, 0, 0, 1, 1, 1, 1, 1],  # F1 = 8/9
    "fair": [0, 0, 0, 0, 0, 0, 1, 1, 0, np.nan],  # F1 = 4/6
    "seen": TRUTH,
}
PUBLISHED = {"source": "A paper", "differs": "Other cases.", "rows": {"theirs": {"f1": 0.9496}}}
SKIN = Classification(
    title="Skin", classes=["mole", "tumour"], caveats=["One clinic."], published=PUBLISHED
)


def draw(run):
    folder = run.results / "report"
    write_report([run.load()], folder)
    return folder


def words(folder):
    page = (folder / "index.html").read_text()
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def exported(folder, name):
    return pd.read_csv(folder / "tables/own" / f"{name}.csv").set_index("Method")


def svg(folder, name):
    return ElementTree.parse(folder / "figures/own" / f"{name}.svg").getroot()


def skin(run, task=SKIN, **options):
    entries = {"seen": {"trained_on": "these_cases"}, "good": {"trained_on": "other_data"}}
    tables = class_tables(TRUTH, ANSWERS, {"good": ANSWERS["good"]}, site=list("aaaabbbbbZ"))
    return run.add("skin", task, tables, entries, unranked=["seen"], **options)


def test_all_that_the_definition_and_the_run_say_is_shown(run):
    run.settings |= {"evaluation": "holdout", "citation": "Its authors", "caveats": "No ids."}
    task = SKIN.model_copy(update={"protocol": "custom"})
    text = words(draw(skin(run, task, reason="A partial copy.", seed=7)))
    for phrase in [
        *("Skin", "Its authors", "No ids.", "One clinic.", "Positive class: tumour."),
        *("Not comparable", "A partial copy. Other cases.", "theirs 0.9496", "A paper"),
        *("good trained on other data 0.889", "seen not ranked, trained on these cases 1.000"),
        *("a draw with seed 7", "This run changed the ranking protocol"),
        "Methods were ranked by F1; ties take the lowest rank.",
        "Holm's correction over all 2 ordered pairs",
    ]:
        assert phrase in text
    assert "ade-up" not in text


def test_a_full_copy_is_comparable(run):
    assert "Comparable" in words(draw(skin(run)))


def test_tables_and_matrices_hold_what_paper_and_pencil_give(run):
    folder = draw(skin(run))
    board = exported(folder, "skin/leaderboard")
    assert board["F1"].to_dict() == pytest.approx({"good": 8 / 9, "fair": 4 / 6, "seen": 1})
    assert board["Failed"].tolist() == [0, 1, 0]
    assert exported(folder, "skin/failures")["Missing"].tolist() == [0, 1, 0]
    counts = [text for text in svg(folder, "skin/confusion").itertext() if text.isdigit()]
    assert "".join(counts) == "510" + "040" + "600" + "121" + "600" + "040"


def test_a_rank_interval_is_the_simultaneous_one(run):
    path = skin(run).results / "own/skin/analysis/ranks.csv"
    pd.read_csv(path).assign(rank_low=1, rank_high=[1, 2], resampled_low=2).to_csv(
        path, index=False
    )
    board = exported(draw(run), "skin/leaderboard")
    assert board[["Likely rank", "Likely rank to"]][:2].to_numpy().tolist() == [[1, 1], [1, 2]]


def test_nothing_public_names_a_case_or_a_patient(run):
    run.found("shared_patient", "error", "skin", "case000001", "case000002", "Patient P77 leaks.")
    run.found("unheard_of", "info", "skin", "", "", "See case000003.")
    run.found("count", "warning", "skin", "", "", "The data has 10 cases.")
    folder = draw(skin(run, subgroups=["site"]))
    everything = "".join(path.read_text() for path in folder.rglob("*.*"))
    assert not re.search(r"case0|P77|<img|<image|data:image", everything)
    assert "The data has 10 cases." in words(folder)
    assert [name for name in exported(folder, "skin/subgroups_1") if len(name) == 1] == ["a", "b"]


def test_every_kind_of_task_gets_its_figures_and_each_says_that_it_is_made_up(run):
    random, run.made_up = np.random.default_rng(0), True
    masks = {name: feta_arrays(random, 6) for name in ("good", "fair", "poor")}
    run.add("brain", FETA, mask_tables(masks, fold=list("001122")))
    true = random.uniform(10, 20, (2, 6))
    run.add("sizes", BIOMETRY, length_tables(true, {"good": true * 1.2, "fair": true * 1.1}))
    folder = draw(skin(run))
    names = {f"{path.parent.name}/{path.stem}" for path in folder.rglob("*.*")}
    assert names >= {
        *(f"brain/{name}_dice" for name in ("scores", "boxes", "heat", "podium", "labels")),
        *(f"brain/{name}" for name in ("blobs", "tau", "significance", "rules", "folds", "gaps")),
        *("skin/confusion", "skin/roc", "skin/published", "sizes/labels_r2", "own/consensus"),
    }
    for path in folder.rglob("*.*"):
        assert "Made-up data" in path.read_text(), path
    tissue = exported(folder, "brain/labels_dice").loc["poor"]
    assert tissue["tissue 3"] == pytest.approx(masks["poor"]["dice"][2].mean())
    assert tissue["tissue 3 sd"] == pytest.approx(masks["poor"]["dice"][2].std(ddof=1))
    assert exported(folder, "sizes/leaderboard")["Error (%)"].tolist() == pytest.approx([10, 20])


def test_the_consensus_counts_an_absent_method_last(run):
    true = np.ones((1, 4))
    run.add("one", BIOMETRY, length_tables(true, {"a": true * 1.1, "b": true * 1.2, "c": true * 2}))
    run.add("two", BIOMETRY, length_tables(true, {"a": true * 1.2, "c": true * 1.1}))
    assert exported(draw(run), "consensus")["Mean rank"].to_dict() == {"a": 1.5, "c": 2, "b": 2.5}


def test_the_significance_map_marks_the_winner_s_row(run):
    true = np.ones((1, 12))
    run.add("t", BIOMETRY, length_tables(true, {"a": true * 1.2, "b": true * 1.1}))
    figure = svg(draw(run), "t/significance")
    [dark] = [shape.get("d") for shape in figure if shape.get("fill") == "#0072b2"]
    [(left, top, width, height)] = re.findall(r"M([\d.]+) ([\d.]+)h([\d.]+)v([\d.]+)", dark)
    row = next(text for text in figure if text.text == "b" and not text.get("transform"))
    column = next(text for text in figure if text.text == "a" and text.get("transform"))
    assert 0 < float(row.get("y")) - float(top) < float(height)
    assert 0 < float(column.get("x")) - float(left) < float(width)


def test_three_classes_get_a_curve_each_even_with_no_method_ranked(run):
    truth = np.arange(9) % 3
    tables = class_tables(truth, {"m": truth}, {"m": np.eye(3)[truth]})
    folder = draw(run.add("t", Classification(classes=list("abc")), tables, unranked=["m"]))
    assert len(list(folder.glob("figures/own/t/roc_*.svg"))) == 3
    assert exported(folder, "t/labels_f1").loc["m"].tolist() == [1, 1, 1]
