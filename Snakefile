# medpodium: from a medical-imaging benchmark to a leaderboard that can be defended.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


rule all:
    default_target: True
    input:
        "results/report/index.html",
        "results/report/cases.html",


rule fetch:
    input:
        lambda wildcards: from_the_network(),


include: "rules/data.smk"
include: "rules/audit.smk"
include: "rules/preprocess.smk"
include: "rules/models.smk"
include: "rules/training.smk"
include: "rules/outside.smk"
include: "rules/score.smk"
include: "rules/rank.smk"
include: "rules/report.smk"
