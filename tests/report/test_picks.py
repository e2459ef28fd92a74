import numpy as np

from medpodium.config.tasks import Segmentation
from medpodium.report.picks import pick_cases
from support.ranking import BIOMETRY, class_tables, classification, length_tables, mask_tables


def picked(task, tables):
    return [(role, int(case[4:]), *lines) for role, case, lines in pick_cases(task, tables[0])]


def test_classes_go_by_the_probability_of_the_truth():
    tables = class_tables([0, 1, 0, 1], {"m": [1, 1, 0, np.nan]}, {"m": [0.9, 0.6, 0.2, 0]})
    assert picked(classification(), tables) == [
        ("Best", 2, "True: a", "Predicted: a", "P(true class) = 0.800"),
        ("Median", 1, "True: b", "Predicted: b", "P(true class) = 0.600"),
        ("Worst", 0, "True: a", "Predicted: b (wrong)", "P(true class) = 0.100"),
    ]


def test_with_three_classes_the_true_one_s_column_counts():
    tables = class_tables([2, 1], {"m": [2, 1]}, {"m": [[0, 0.4, 0.6], [0, 0.9, 0.1]]})
    assert [each[:2] for each in picked(classification(classes=3), tables)] == [
        ("Best", 1),
        ("Worst", 0),
    ]


def test_the_shortest_distance_is_best_and_two_empty_masks_show_nothing():
    task = Segmentation(labels={1: "x"}, rank_by="hd95")
    values = {"hd95_px": [5, 0, 1, 9], "status": ["ok", "both_empty", "ok", "ok"]}
    assert picked(task, mask_tables({"m": values})) == [
        ("Best", 2, "HD95 (px) 1.000"),
        ("Median", 0, "HD95 (px) 5.00"),
        ("Worst", 3, "HD95 (px) 9.00"),
    ]


def test_a_task_of_pooled_metrics_alone_goes_by_dice():
    task = Segmentation(labels={1: "x"}, rank_by="f1", metrics="f1")
    tables = mask_tables({"m": {"tp": [1, 3], "fp": [2, 1], "fn": [4, 1], "tn": [9, 9]}})
    assert picked(task, tables) == [("Best", 1, "Dice 0.750"), ("Worst", 0, "Dice 0.250")]


def test_a_lone_case_is_shown_once():
    assert picked(BIOMETRY, length_tables([[10], [20]], {"m": np.array([[11], [26]])})) == [
        ("Best", 0, "Mean error 20.0%", "LCC: 11 for 10", "HV: 26 for 20")
    ]
