import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from medpodium.cli.main import app
from medpodium.config.files import read_yaml, validate
from medpodium.config.paths import CONFIG_PATHS
from medpodium.config.run import Run


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def medpodium(*arguments):
    return CliRunner().invoke(app, arguments)


@pytest.mark.parametrize("benchmark", ["erdes", "QaTa", "hrdc", "feta", "skin"])
def test_a_config_is_sound_as_written_and_with_every_offered_line(benchmark):
    assert medpodium("init", benchmark).exit_code == 0
    if benchmark == "skin":
        with Path("cases.csv").open("a") as file:
            file.writelines(f"c{n},{n}.png,{('healthy', 'ill')[n % 2]},p{n}\n" for n in range(10))
        for number in range(10):
            Path(f"{number}.png").write_text(str(number))
    checked = medpodium("check", "my.yaml")
    assert (checked.exit_code, "The config is sound" in checked.output) == (0, True)
    text = Path("my.yaml").read_text()
    Path("all.yaml").write_text(re.sub(r"(?m)^( +)# (?= *\w+:( |$))", r"\1", text))
    assert len(Path("all.yaml").read_text()) < len(text) - 6
    validate(Run, read_yaml(Path("all.yaml"), CONFIG_PATHS), "all.yaml")


def test_no_file_is_replaced_and_none_is_written_beside_it():
    Path("skin.yaml").write_text("mine")
    done = medpodium("init", "skin")
    assert (done.exit_code, "skin.yaml: exists already" in done.output) == (1, True)
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_table_of_cases_that_is_there_is_kept():
    Path("cases.csv").write_text("mine")
    assert medpodium("init", "skin").exit_code == 0
    assert (Path("cases.csv").read_text(), Path("skin.yaml").exists()) == ("mine", True)


@pytest.mark.parametrize("name", ["../up", "a: b", "my", "report"])
def test_a_name_that_would_not_serve_is_refused(name):
    assert medpodium("init", name).exit_code == 1
    assert not list(Path().iterdir())
