"""The reference of the output, held to what the demo writes."""

import json
import re

import pytest

from support.workflow import ROOT

pytestmark = pytest.mark.workflow

RESULTS, RANKING = ((ROOT / "docs" / name).read_text() for name in ("results.md", "ranking.md"))
# The first quoted list of names in the row of each file.
LISTED = {
    name: columns.split(", ")
    for name, columns in re.findall(
        r"^\| `(?:<\w+>/)*(\w+\.csv)` \| `(.*?)`", RESULTS + RANKING, re.M
    )
} | {"teams.csv": re.search(r"`teams.csv` \(`(.*?)`", RANKING)[1].split(", ")}


def named_under(heading):
    """The quoted words in the first column of a section's table."""
    section = RESULTS.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return set(re.findall(r"`(.*?)`", "".join(re.findall(r"^\|(.*?)\|", section, re.M))))


def headers(demo):
    for path in demo.results.glob("*/**/*.csv"):
        if path.relative_to(demo.results).parts[0] not in ("work", "report"):
            yield path.name, path.read_text().partition("\n")[0].split(",")


def test_every_table_is_listed_with_its_columns(demo):
    found = list(headers(demo))
    assert {name for name, _ in found} == {*LISTED, "cases.csv"}
    for name, columns in found:
        if name in ("leaderboard.csv", "without_leaks.csv"):
            assert columns[:3] == LISTED[name]
        elif name != "cases.csv":
            assert columns in (LISTED[name], [each for each in LISTED[name] if each[0] != "z"])


def test_every_column_of_the_cases_and_the_leaderboard_is_explained(demo):
    from_the_data = {"finding", "Pathology", "Gestational age"}
    for name, columns in headers(demo):
        if name == "cases.csv":
            general = {re.sub(r"truth_(?!digest).*", "truth_<name>", each) for each in columns}
            assert general - from_the_data <= named_under(name)
        elif name == "leaderboard.csv":
            last_metric = max(n for n, each in enumerate(columns) if each.endswith("_high"))
            assert set(columns[last_metric + 1 :]) <= named_under(name)


def test_the_provenance_has_the_keys_that_are_listed(demo):
    recorded = json.loads((demo.results / "provenance.json").read_text())
    assert set(recorded) == named_under("provenance.json")


def test_a_log_ends_with_what_its_job_took(demo):
    last = (demo.results / "logs/report.log").read_text().splitlines()[-1]
    seconds, megabytes = map(
        float, re.fullmatch(r"The job took (\S+) s .* (\d+) MB.", last).groups()
    )
    assert 0.1 < seconds < 600
    assert 30 < megabytes < 4000  # Python with pandas needs more than the first
