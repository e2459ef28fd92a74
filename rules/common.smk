import re
import sys
import time
from pathlib import Path

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "scripts"))

from medpodium.config.resolve import load_config
from medpodium.io.errors import InputError
from medpodium.workflow import gpus, needs, outside
from medpodium.workflow.code import code_digest
from medpodium.workflow.conda import offer_conda
from medpodium.workflow.job import failures
from medpodium.workflow.plan import plan_run

# Files that stages hand to one another, for a benchmark, a task and a method.
WORK = "results/work/{benchmark}"
TASK_WORK = f"{WORK}/tasks/{{task}}"
METHOD_WORK = f"{TASK_WORK}/methods/{{method}}"
SHARD = "{shard}of{shards}"
CASES = "results/{benchmark}/cases.csv"

# There is no `configfile:` directive, which would merge the demo into a user's run.
try:
    CONFIG = load_config(
        workflow.config_settings.configfiles or [ROOT / "config" / "config.yaml"],
        ROOT / "config" / "benchmarks",
        workflow.config_settings.config,
    )
    PLANS = plan_run(CONFIG)
    if workflow.is_main_process:
        for plan in PLANS.values():
            plan.check_files()
except InputError as error:
    sys.exit(f"Error: {error}")

# Snakemake's record of each job's params lies in .snakemake. Without it, old results would pass
# for current. This file is lost with the record, and is then newer than all results.
RECORD_BEGUN = Path(".snakemake/record-begun")
if not RECORD_BEGUN.exists():
    RECORD_BEGUN.parent.mkdir(exist_ok=True)
    RECORD_BEGUN.touch()

USERS_PATH = offer_conda()
DEVICE = gpus.choose_device(CONFIG.device, workflow.is_main_process)

config["locations"] = {name: plan.locations() for name, plan in PLANS.items()}

STARTED = time.time()

# Snakemake prints these for every job, which buries all else.
CHATTER = ("Activating conda environment", "Select jobs to execute", "Execute ")
logger.addFilter(lambda record: not str(record.msg).startswith(CHATTER))


onstart:
    # Only now is it known whether jobs go to a cluster.
    if not workflow.local_exec:
        workflow.localrules(*needs.local_rules([rule.name for rule in workflow.rules], PLANS))


onsuccess:
    page = Path("results/report/index.html")
    if page.exists() and page.stat().st_mtime >= STARTED:
        print(f"The report is {page.absolute()}", file=sys.stderr)


onerror:
    # Again at the end, since Snakemake's own account of a failed job pushes the cause out of sight.
    print("", *failures(Path("results/logs"), STARTED), "", sep="\n", file=sys.stderr)


wildcard_constraints:
    benchmark="|".join(map(re.escape, PLANS)),
    task="[^/]+",
    method="[^/]+",
    fold=r"\d+",
    shard=r"\d+",
    shards=r"\d+",


def code(script, environment):
    """Makes a rule, and what it keeps between runs, depend on the library and its packages."""
    return code_digest(ROOT / "scripts" / f"{script}.py", ROOT / "envs" / f"{environment}.yaml")


def memory(wildcards, attempt, rulename):
    return needs.need_of(rulename, PLANS, wildcards, DEVICE).memory_mb(attempt)


def minutes(wildcards, attempt, rulename):
    return needs.need_of(rulename, PLANS, wildcards, DEVICE).minutes(attempt)


def plan_of(wildcards):
    return PLANS[wildcards.benchmark]


def task_of(wildcards):
    return plan_of(wildcards).task(wildcards.task)


def entry_of(wildcards):
    return plan_of(wildcards).entries[wildcards.task][wildcards.method]


def method_of(wildcards):
    return entry_of(wildcards).method


def submission_of(wildcards):
    return plan_of(wildcards).submission(wildcards.task, wildcards.method)


def has_masks(wildcards):
    return task_of(wildcards).kind == "segmentation"


def shards_of(wildcards, name):
    """The outputs of the jobs that do a method's work beforehand, if it is split."""
    total = plan_of(wildcards).benchmark.shards
    pattern, numbers = f"{METHOD_WORK}/shards/{name}".replace("*", SHARD), range(
        total if total > 1 else 0
    )
    return collect(pattern, shard=numbers, shards=total, **wildcards)


def scoring_threads(wildcards):
    """Only masks are worth several cores, and the demo's few are not."""
    return 4 if has_masks(wildcards) and not plan_of(wildcards).made_up else 1


def made_data(wildcards):
    return plan_of(wildcards).data.made_by_rules


def fold_weights(wildcards):
    folds = range(plan_of(wildcards).folds)
    return collect(f"{METHOD_WORK}/fold{{fold}}.safetensors", fold=folds, **wildcards)


def own_predictions(wildcards):
    """The predictions that a rule makes. Ready-made ones are no rule's output."""
    answers = plan_of(wildcards).answers(wildcards.task, wildcards.method)
    return [str(answers)] if answers else []


def outside_inputs(wildcards):
    return outside.further_inputs(plan_of(wildcards), wildcards.task, wildcards.method)


def sources_of(wildcards):
    """The scores of the methods under `from`, and their predictions where a rule makes those."""
    plan = plan_of(wildcards)
    sources = plan.sources(wildcards.task, wildcards.method)
    files = [(plan.folder(*source) / "scores.csv", plan.answers(*source)) for source in sources]
    return [str(path) for pair in files for path in pair if path]


def for_each_method(name):
    return lambda wildcards: collect(
        f"{METHOD_WORK}/{name}", method=plan_of(wildcards).entries[wildcards.task], **wildcards
    )


def from_the_network():
    """The outputs of all the jobs that download."""
    weights = [path for path in WEIGHTS if path.endswith(".json")]
    return weights + [path for plan in PLANS.values() for path in plan.data.made_by_rules]


def for_each_task(pattern):
    return [
        pattern.format(benchmark=name, task=task)
        for name, plan in PLANS.items()
        for task in plan.benchmark.methods
    ]
