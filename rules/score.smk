rule check_truth:
    """Read every reference once, and note what ranking needs to price a failure."""
    input:
        cases=CASES,
    output:
        f"{TASK_WORK}/truth.csv",
    log:
        "results/logs/{benchmark}/{task}/check_truth.log",
    priority: 1  # a broken reference should stop the run before training, not after
    conda:
        "../envs/imaging.yaml"
    threads: scoring_threads
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=lambda wildcards: plan_of(wildcards).scoring(wildcards.task),
        code=code("check_truth", "imaging"),
    script:
        "../scripts/check_truth.py"


rule score_shard:
    """Score a part of one method's masks, for `score` to gather."""
    input:
        cases=CASES,
        truth=f"{TASK_WORK}/truth.csv",
        predictions=own_predictions,
        data=made_data,
    output:
        f"{METHOD_WORK}/shards/scores{SHARD}.json",
    log:
        f"results/logs/{{benchmark}}/{{task}}/{{method}}/score{SHARD}.log",
    conda:
        "../envs/imaging.yaml"
    threads: scoring_threads
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=lambda wildcards: plan_of(wildcards).scoring(wildcards.task),
        metrics=lambda wildcards: task_of(wildcards).needed_metrics,
        submission=submission_of,
        kept_as=code("score", "imaging"),
        code=code("score_shard", "imaging"),
    script:
        "../scripts/score_shard.py"


rule score:
    """Compare one method with the truth, case by case."""
    input:
        cases=CASES,
        truth=f"{TASK_WORK}/truth.csv",
        predictions=own_predictions,
        data=made_data,
        shards=lambda wildcards: (
            shards_of(wildcards, "scores*.json") if has_masks(wildcards) else []
        ),
    output:
        scores=f"{METHOD_WORK}/scores.csv",
        problems=f"{METHOD_WORK}/problems.csv",
    log:
        "results/logs/{benchmark}/{task}/{method}/score.log",
    conda:
        "../envs/imaging.yaml"
    threads: scoring_threads
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=lambda wildcards: plan_of(wildcards).scoring(wildcards.task),
        metrics=lambda wildcards: task_of(wildcards).needed_metrics,
        submission=submission_of,
        code=code("score", "imaging"),
    script:
        "../scripts/score.py"
