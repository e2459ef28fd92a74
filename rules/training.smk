from medpodium.workflow import training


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
        trainee=lambda wildcards: training.trainee(
            plan_of(wildcards), wildcards.task, wildcards.method
        ),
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
        trainee=lambda wildcards: training.trainee(
            plan_of(wildcards), wildcards.task, wildcards.method
        ),
        code=code("predict", "torch"),
    script:
        "../scripts/predict.py"
