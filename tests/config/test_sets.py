import pytest

from medpodium.config.resolve import load_config
from medpodium.config.sets import expand_sets
from support.workflow import ROOT


def test_each_combination_is_a_method_and_other_braces_stay():
    tool = {"command": ["t", "{a}{b}", "{input}"], "for_each": {"a": ["1", "2"], "b": ["x", "y"]}}
    methods = expand_sets({"t{a}{b}": tool, "plain": {"baseline": "mean"}})
    assert list(methods) == ["t1x", "t1y", "t2x", "t2y", "plain"]
    assert methods["t2x"] == {"command": ["t", "2x", "{input}"]}


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"n": {"width": "{a}", "for_each": {"a": ["1"]}}}, "must use {a} in its name"),
        ({"n{a}": {"width": "8", "for_each": {"a": ["1"]}}}, "and in a setting"),
        ({"n{a}": {"width": "{a}", "for_each": {"a": ["1", "1"]}}}, "two methods are called 'n1'"),
        ({"n{a}": {"width": "{a}", "for_each": ["1"]}}, "should look like"),
        ({"n": {"for_each": {key: list("0123456789") for key in "abcd"}}}, "more than 1,000"),
    ],
)
def test_a_set_that_cannot_be_meant_is_refused(methods, message):
    with pytest.raises(ValueError, match=message):
        expand_sets(methods)


def test_the_full_config_holds_the_papers_sets(tmp_path):
    """Eight networks for ERDES; for QaTa, 3 decoders on 4 encoders, frozen or not."""
    overrides = {"benchmarks": {"hrdc": {"data": str(tmp_path)}}}
    config = load_config([ROOT / "config/full.yaml"], ROOT / "config/benchmarks", overrides)
    counts = {
        name: [len(methods) for methods in benchmark.methods.values()]
        for name, benchmark in config.benchmarks.items()
    }
    assert counts == {"erdes": [8] * 5, "qata": [24, 28], "hrdc": [5, 5], "feta": [1, 2]}
    frozen = config.benchmarks["qata"].methods["segmentation"]["dla_chexnet_frozen"]
    assert (frozen.baseline, frozen.encoder, frozen.frozen) == ("dla", "chexnet", True)


def test_a_variable_may_be_called_like_a_key_that_holds_a_path(tmp_path):
    (tmp_path / "a.csv").touch()
    method = '{predictions: "{path}.csv", trained_on: other_data, for_each: {path: [a]}}'
    tasks = f'{{biometry: {{methods: {{"{{path}}": {method}}}}}}}'
    (tmp_path / "my.yaml").write_text(f"benchmarks: {{feta: {{data: demo, tasks: {tasks}}}}}")
    config = load_config([tmp_path / "my.yaml"], ROOT / "config/benchmarks")
    assert config.benchmarks["feta"].methods["biometry"]["a"].predictions == [f"{tmp_path}/a.csv"]
