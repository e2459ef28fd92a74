rule guess:
    """Run a baseline that never looks at an image."""
    input:
        cases=CASES,
    output:
        directory(f"{METHOD_WORK}/guesses"),
    log:
        "results/logs/{benchmark}/{task}/{method}/guess.log",
    conda:
        "../envs/imaging.yaml"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        recipe=lambda wildcards: method_of(wildcards).recipe,
        task=lambda wildcards: task_of(wildcards).outline("covariate"),
        folds=lambda wildcards: plan_of(wildcards).folds,
        code=code("guess", "imaging"),
    script:
        "../scripts/guess.py"


rule train:
    """Train a network for one fold."""
    input:
        cases=CASES,
        listing=f"{WORK}/inputs/index.csv",
    output:
        weights=f"{METHOD_WORK}/fold{{fold}}.safetensors",
        seen=f"{METHOD_WORK}/fold{{fold}}.csv",
    log:
        "results/logs/{benchmark}/{task}/{method}/train{fold}.log",
    conda:
        "../envs/torch.yaml"
    threads: lambda wildcards: method_of(wildcards).threads
    resources:
        mem_mb=8000,
    params:
        trainee=trainee_of,
        seed=CONFIG.seed,
        code=code("train", "torch"),
    script:
        "../scripts/train.py"


rule predict:
    """Run each fold's network on the cases that it never saw."""
    input:
        cases=CASES,
        listing=f"{WORK}/inputs/index.csv",
        weights=fold_weights,
    output:
        directory(f"{METHOD_WORK}/predictions"),
    log:
        "results/logs/{benchmark}/{task}/{method}/predict.log",
    conda:
        "../envs/torch.yaml"
    threads: lambda wildcards: method_of(wildcards).threads
    resources:
        mem_mb=4000,
    params:
        trainee=trainee_of,
        code=code("predict", "torch"),
    script:
        "../scripts/predict.py"
