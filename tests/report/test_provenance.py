from hashlib import sha256

from medpodium.config.resolve import load_config
from medpodium.report.provenance import complete, digest_rows
from medpodium.workflow.plan import plan_run
from medpodium.workflow.provenance import planned
from support.workflow import ROOT

CONFIG = """
benchmarks:
  erdes:
    data: demo
    roi: {weights: best.pt}
    tasks:
      normal_vs_rd: {methods: {mine: {baseline: "net.py:Net"}}}
"""
FILES = {
    "best.pt": "weights",
    "net.py": "import a.layers, b.layers",
    "a/layers.py": "A = 1",
    "b/layers.py": "B = 2",
}


def test_each_file_that_the_user_gave_has_its_digest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (FILES | {"my.yaml": CONFIG, "inventory.csv": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    plans = plan_run(load_config([tmp_path / "my.yaml"], ROOT / "config/benchmarks"))
    record = complete(planned(plans, "cpu", "") | {"environments": {}}, ["inventory.csv"], [])
    by_file = {name.split()[-1]: digest for name, digest in digest_rows(record)}
    for name, text in FILES.items():
        assert by_file[name] == sha256(text.encode()).hexdigest()[:24]
    assert str(tmp_path) not in str(record)
