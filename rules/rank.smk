rule rank:
    """Rank a task's methods, and work out how far the ranking can be trusted."""
    input:
        cases=CASES,
        findings="results/{benchmark}/audit.csv",
        truth=f"{TASK_WORK}/truth.csv",
        scores=for_each_method("scores.csv"),
        problems=for_each_method("problems.csv"),
    output:
        scores="results/{benchmark}/{task}/scores.csv",
        problems="results/{benchmark}/{task}/problems.csv",
        leaderboard="results/{benchmark}/{task}/leaderboard.csv",
        stability="results/{benchmark}/{task}/stability.csv",
        significance="results/{benchmark}/{task}/significance.csv",
        analysis=directory("results/{benchmark}/{task}/analysis"),
    log:
        "results/logs/{benchmark}/{task}/rank.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        ranking=lambda wildcards: plan_of(wildcards).ranking(wildcards.task),
        code=code("rank", "tables"),
    script:
        "../scripts/rank.py"
