import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from medpodium.config.tasks import Classification, Segmentation
from medpodium.models.answers import save_times
from medpodium.report.html import write_text
from medpodium.report.page import write_report
from support.ranking import (
    BIOMETRY,
    FETA,
    class_tables,
    feta_arrays,
    length_tables,
    mask_tables,
    with_runs,
)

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


def test_runs_leaks_and_teams_are_told(run):
    said = {"net@0": ANSWERS["good"], "net@1": ANSWERS["fair"], "{x}": [np.nan] * 10}
    said["team"] = np.r_[1, 1, TRUTH[2:]]  # F1 = 8/10, and 1 without the first two cases
    said["memory"] = np.r_[TRUTH[:-1], 0]  # F1 = 6/7
    teams = {"{x}": "failed", "team": "scored", "a; b": "skipped"}
    options = {"unranked": ["{x}"], "leaked": ["case000000", "case000001"], "teams": teams}
    folder = draw(run.add("t", SKIN, with_runs(class_tables(TRUTH, said)), **options))
    for phrase in [
        "net 2 runs 0.778 ± 0.157",  # of 8/9 and 4/6
        *("{x} failed, not ranked", "Failed altogether, and not ranked: {x}."),
        "Skipped this task, and so not on its leaderboard: a; b.",
        "2 of 10 test cases share an image or a patient with the train or validation set.",
        "Without them, ranks move: team from 2 to 1 and memory from 1 to 2.",
    ]:
        assert phrase in words(folder)
    assert "case0" not in words(folder)
    assert exported(folder, "t/leaderboard")["F1 sd"]["net"] == pytest.approx(2 / 9 / 2**0.5)
    assert exported(folder, "t/without_leaks")["F1"]["team"] == 1
    assert "5.5" in svg(folder, "t/confusion").itertext()


def test_a_page_stands_with_every_team_failed_and_every_case_leaked(run):
    tables = mask_tables({"a": {"dice": [np.nan] * 2}})
    options = {"unranked": ["a"], "leaked": tables[2]["case"], "teams": {"a": "failed"}}
    text = words(
        draw(run.add("t", Segmentation(labels={1: "x"}, metrics="dice"), tables, **options))
    )
    assert "No method is ranked" in text
    assert "so there is no leaderboard without leaks" in text


def test_curves_and_times_are_shown_and_times_are_in_no_table(run):
    skin(run)  # its entries are fair, good and seen
    header = "epoch,training_loss,validation_loss,validation_score,kept\n"
    for key, rows in {"entry0": "", "entry1": "1,0.9,,0.5,False\n2,0.4,inf,0.8,True\n"}.items():
        (run.folder("skin", key) / "fold1.curve.csv").write_text(header + rows)
    save_times(run.folder("skin", "entry0") / "predictions", {"x": 0.25, "y": 0.5, "z": 12})
    folder = draw(run)
    [figure] = folder.rglob("learning_*.svg")
    shapes = list(ElementTree.parse(figure).getroot())
    loss, _ = (each.get("d") for each in shapes if each.get("stroke") == "#0072b2")
    x0, y0, x1, y1 = map(float, loss[1:].split())
    assert x0 < x1
    assert y0 < y1  # downwards
    assert sum(each.get("stroke-width") == "5.5" for each in shapes) == 2  # kept, and the key's
    assert "Training of good" in words(folder)
    assert "fair 0.500 10.85 12.00 3" in words(folder)
    assert not list(folder.rglob("times.*"))


def test_a_file_name_that_is_not_utf8_is_written_as_an_escape(tmp_path):
    write_text('"caf\udce9"', tmp_path / "provenance.json")
    assert (tmp_path / "provenance.json").read_bytes() == rb'"caf\udce9"'
