"""What Snakemake does not check: that digests and environments cover each script's imports."""

import ast
import re
import subprocess
import sys

import pytest
import yaml

from medpodium.workflow.code import reached_files
from support.workflow import ROOT

RULES = {
    found[1]: found[2]
    for path in sorted(ROOT.glob("rules/*.smk"))
    for found in re.finditer(r"^rule (\w+):\n((?:[ \n].*\n)+)", path.read_text(), re.MULTILINE)
}
PACKAGES = {
    "PIL": "pillow",
    "SimpleITK": "simpleitk",
    "cv2": "py-opencv",
    "httpx": "huggingface_hub",  # which depends on it, and raises its errors
    "isal": "python-isal",
    "llvmlite": "numba",
    "markupsafe": "jinja2",
    "segmentation_models_pytorch": "segmentation-models-pytorch",
    "torch": "pytorch-cpu",
}
STAGES = ["io", "config", "data", "audit", "preprocess", "models", "score", "rank", "report"]


def script_of(rule):
    return ROOT / re.search(r'"\.\./(scripts/\w+\.py)"', RULES[rule])[1]


def environment_of(rule):
    """Its name, or `{TORCH}` where the device chooses."""
    return re.search(r"envs/([\w{}]+)\.yaml", RULES[rule])[1]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def pinned(environment):
    listed = yaml.safe_load((ROOT / "envs" / f"{environment}.yaml").read_text())["dependencies"]
    pins = [
        pin for entry in listed for pin in (entry["pip"] if isinstance(entry, dict) else [entry])
    ]
    return {pin.partition("=")[0]: pin for pin in pins}


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_a_script_with_its_log_resources_and_digest(rule):
    for directive in ("log", "conda", "threads", "script"):
        assert re.search(rf"^    {directive}:", RULES[rule], re.MULTILINE)
    assert "mem_mb=memory,\n        runtime=minutes," in RULES[rule]
    environment = f'"{environment_of(rule)}"'.replace('"{TORCH}"', "TORCH")
    assert f'code("{script_of(rule).stem}", {environment})' in RULES[rule]
    assert environment != "TORCH" or rule == "fetch_weights" or "gpu=" in RULES[rule]


@pytest.mark.parametrize("rule", RULES)
def test_an_environment_holds_what_its_scripts_import(rule):
    """An import that it lacks would fall back on Snakemake's own packages, unseen."""
    modules = (path for path in reached_files(script_of(rule)) if path.suffix == ".py")
    tops = {name.partition(".")[0] for path in modules for name in imported_by(path)}
    needed = tops - sys.stdlib_module_names - {"medpodium", "snakemake"}
    environment = environment_of(rule).replace("{TORCH}", "torch")
    assert {PACKAGES.get(name, name) for name in needed} <= set(pinned(environment))


def test_the_tests_run_on_the_versions_that_the_rules_do():
    for path in set(ROOT.glob("envs/*.yaml")) - {ROOT / "envs/cuda.yaml"}:
        pins = pinned(path.stem)
        pins.pop("ultralytics", None)  # its licence keeps it in an environment of its own
        assert pins.items() <= pinned("dev").items()


def test_the_cuda_environment_has_the_versions_of_the_one_for_a_cpu():
    def versions(environment):
        pins = (re.split("=+", pin) for pin in pinned(environment).values() if pin != "pip")
        return {PACKAGES.get(name, name): version for name, version, *_ in pins}

    assert versions("cuda") == versions("torch")


@pytest.mark.workflow
@pytest.mark.parametrize("rule", RULES)
def test_the_digest_covers_what_python_loads(rule):
    script = script_of(rule)
    imports = [
        node for node in ast.parse(script.read_text()).body if isinstance(node, ast.ImportFrom)
    ]
    listing = "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('medpodium.')))"
    program = "\n".join(["import sys", *map(ast.unparse, imports), listing])
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=script.parent, text=True)
    modules = {
        name for name in re.findall(r"/.*?\.py\b", loaded) if not name.endswith("__init__.py")
    }
    assert modules
    assert modules <= set(map(str, reached_files(script)))


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_only_earlier_ones(stage):
    names = {
        name for path in ROOT.glob(f"scripts/medpodium/{stage}/*.py") for name in imported_by(path)
    }
    own = {name.split(".")[1] for name in names if name.startswith("medpodium.")}
    assert own <= set(STAGES[: STAGES.index(stage) + 1])
    tops = {name.partition(".")[0] for name in names}
    assert "snakemake" not in tops
    assert ("torch" in tops) == (stage == "models")


@pytest.mark.workflow
@pytest.mark.parametrize("rule", [rule for rule in RULES if environment_of(rule) == "{TORCH}"])
def test_numpy_loads_before_torch_where_that_may_come_from_a_wheel(rule):
    stop_at_first = (
        "import sys\n"
        "sys.addaudithook(lambda event, given: event == 'import'"
        " and given[0] in ('numpy', 'torch') and sys.exit(given[0]))\n"
    )
    program = [sys.executable, "-c", stop_at_first + script_of(rule).read_text()]
    ended = subprocess.run(program, cwd=ROOT / "scripts", capture_output=True, text=True)
    assert ended.stderr.strip() == "numpy"
