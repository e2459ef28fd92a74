import pandas as pd
import pytest

from medpodium.config.resolve import load_config
from medpodium.io.errors import InputError
from support.workflow import ROOT

BUILT_IN = ROOT / "config" / "benchmarks"
CONFIG = """
benchmarks:
  feta:
    data: feta_2.4
    tasks:
      biometry:
        methods:
          ours: {predictions: a.csv, trained_on: other_data}
          line: {baseline: line}
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "feta_2.4").mkdir()
    (tmp_path / "a.csv").touch()

    def load(text=CONFIG, *further, **overrides):
        (tmp_path / "my.yaml").write_text(text)
        return load_config([tmp_path / "my.yaml", *further], BUILT_IN, overrides)

    return load


def single(benchmark, task, method, **keys):
    tasks = f"tasks: {{{task}: {{methods: {{m: {method}}}}}}}"
    entries = ", ".join(["data: demo", tasks, *(f"{key}: {value}" for key, value in keys.items())])
    return f"benchmarks: {{{benchmark}: {{{entries}}}}}"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("benchmarks", "benchmark", "unknown key 'benchmark'. Did you mean 'benchmarks'?"),
        (
            "  feta:",
            "  fetal:",
            "benchmarks.fetal: unknown benchmark 'fetal'. Did you mean 'feta'?",
        ),
        ("  feta:", "  report:", "results/report has another use"),
        ("data:", "Data:", "benchmarks.feta: unknown key 'Data'. Did you mean 'data'?"),
        ("    data: feta_2.4\n", "", "the key 'data' is missing"),
        ("feta_2.4", "feta2.4", "/feta2.4 does not exist. Did you mean {}/feta_2.4?"),
        ("feta_2.4", "a.csv", "'data' must be a folder"),
        ("biometry", "biometrics", "unknown task 'biometrics'. Did you mean 'biometry'?"),
        (
            "predictions",
            "prediction",
            "ours: unknown key 'prediction'. Did you mean 'predictions'?",
        ),
        ("a.csv", "'demo:hasty'", "needs 'data: demo'"),
        (
            "other_data",
            "otherdata",
            "trained_on: unknown value 'otherdata'. Did you mean 'other_data'?",
        ),
        (", trained_on: other_data", "", "State 'trained_on'"),
        ("baseline: line", "baseline: lin", "unknown baseline 'lin'. Did you mean 'line'?"),
        (
            "baseline: line",
            "baseline: majority",
            "does no measurement. Choose from: mean, line.",
        ),
        (
            "baseline: line",
            "baseline: small_cnn, epochs: few",
            "epochs: expected a whole number, not 'few'",
        ),
        ("baseline: line", "baseline: small_cnn, epochs: 0", "epochs: expected greater than 0"),
        ("baseline: line", "baseline: small_cnn, size: [8, 8]", "has 1 or 3 numbers, not 2"),
        ("{baseline: line}", "line", "line: a method looks like"),
        ("line:", "ours:", "line 9: 'ours' is given twice"),
        ("line:", "Ours:", "'ours' and 'Ours' differ only in letter case"),
        ("line:", "../up:", "the name '../up' cannot be used"),
        ("line:", "'=1+1':", "the name '=1+1' cannot be used"),
        ("line:", "a; b:", "the name 'a; b' cannot be used"),
        ("    tasks:", "    split: v2\n    tasks:", "FeTA has no choice of 'split'"),
        ("        methods:", "        rank_by: r3\n        methods:", "unknown metric 'r3'"),
        ("    tasks:", "\ttasks:", "line 5: found a tab character"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_the_nearest_fix(load, tmp_path, old, new, message):
    with pytest.raises(InputError) as caught:
        load(CONFIG.replace(old, new, 1))
    assert str(caught.value).startswith(f"{tmp_path}/my.yaml: ")
    assert message.format(tmp_path) in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            single("qata", "detection", "{baseline: majority}", split="v2"),
            "'v2' has no task 'detection'",
        ),
        (single("qata", "segmentation", "{baseline: majority}", split="v2", folds=3), "no effect"),
        (single("qata", "segmentation", "{baseline: constant, label: 2}"), "unknown label '2'"),
        (
            single("erdes", "macula_detached_vs_intact", "{predictions: 'demo:hasty'}"),
            "detached or intact",
        ),
        (
            single("erdes", "pvd_vs_rd", "{predictions: 'demo:hasty', positive: 1}"),
            "unknown class '1'",
        ),
    ],
)
def test_a_choice_that_the_benchmark_lacks_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_each_path_starts_at_the_file_that_holds_it(load, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/b.csv").touch()
    added = "{b: {predictions: b.csv, trained_on: these_cases}, line: null}"
    (tmp_path / "more/b.yaml").write_text(
        f"benchmarks: {{feta: {{tasks: {{biometry: {{methods: {added}}}}}}}}}"
    )
    config = load(CONFIG, tmp_path / "more/b.yaml", seed=7)
    methods = config.benchmarks["feta"].methods["biometry"]
    assert {name: (method.predictions, method.competes) for name, method in methods.items()} == {
        "ours": ([str(tmp_path / "a.csv")], True),
        "b": ([str(tmp_path / "more/b.csv")], False),
    }
    assert config.seed == 7


def test_names_that_yaml_would_type_stay_text_and_anchors_merge(load):
    text = CONFIG.replace("ours:", "007:").replace(
        "line: {baseline: line}", "no: &a {baseline: line}"
    )
    methods = load(text + "          1.10: {<<: *a, baseline: mean}\n").benchmarks["feta"].methods
    assert list(methods["biometry"]) == ["007", "no", "1.10"]
    assert methods["biometry"]["1.10"].baseline == "mean"


def test_fixed_words_may_be_in_any_letter_case(load):
    text = CONFIG.replace("other_data", "Other_Data").replace("baseline: line", "baseline: Line")
    feta = load(text + "        rank_by: R2\n        scheme: Mean-then-rank\n").benchmarks["feta"]
    methods, task = feta.methods["biometry"], feta.definition.tasks["biometry"]
    assert (methods["ours"].trained_on, methods["line"].baseline) == ("other_data", "line")
    assert (task.rank_by, task.scheme) == (["r2"], "mean-then-rank")


def test_choosing_a_protocol_keeps_the_default_as_an_alternative(load):
    text = single("feta", "segmentation", "{baseline: majority}").replace(
        "methods:", "protocol: paper, methods:"
    )
    task = load(text).benchmarks["feta"].definition.tasks["segmentation"]
    assert (task.protocol, task.scheme, task.euler_anatomy[2]) == ("paper", "mean-then-rank", 2)
    assert {name: each.scheme for name, each in task.other_protocols.items()} == {
        "page": "label-rank-sum"
    }


def test_the_demo_has_all_eleven_tasks():
    demo = load_config([ROOT / "config/config.yaml"], BUILT_IN)
    tasks = {name: len(benchmark.methods) for name, benchmark in demo.benchmarks.items()}
    assert tasks == {"erdes": 5, "qata": 2, "hrdc": 2, "feta": 2}


def test_published_rows_are_quoted_right(samples):
    demo = load_config([ROOT / "config/config.yaml"], BUILT_IN).benchmarks
    erdes = pd.read_csv(samples / "published/erdes.csv").query("pooling == 'avg'")
    for row in erdes.itertuples():
        assert demo["erdes"].definition.tasks[row.task].published.rows[row.model]["f1"] == row.f1
    for row in pd.read_csv(samples / "published/hrdc.csv").itertuples():
        assert (
            demo["hrdc"].definition.tasks[row.task].published.rows[row.method]["score"] == row.score
        )
