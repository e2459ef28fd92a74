from medpodium.workflow import training

TORCH = "cuda" if DEVICE == "cuda" else "torch"
if DEVICE == "cuda":
    gpus.take_turns(workflow)

config["networks"] = {name: training.sources(plan) for name, plan in PLANS.items()}


rule fetch_weights:
    """Download the weights that a network starts from into the hub's cache, and note their digest."""
    input:
        RECORD_BEGUN,
    output:
        f"{METHOD_WORK}/fetched.json",
    log:
        "results/logs/{benchmark}/{task}/{method}/fetch_weights.log",
    priority: 1  # weights that cannot be had should stop the run at once
    conda:
        f"../envs/{TORCH}.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        design=lambda wildcards: method_of(wildcards).model_dump(
            include={"baseline", "encoder", "weights", "encoder_weights"}
        ),
        code=code("fetch_weights", TORCH),
    script:
        "../scripts/fetch_weights.py"


rule train:
    """Train a network for one fold, or take its weights as they come."""
    input:
        cases=CASES,
        listing=f"{WORK}/inputs/index.csv",
        fetched=lambda wildcards: training.fetched(
            plan_of(wildcards), wildcards.task, wildcards.method
        ),
    output:
        weights=f"{METHOD_WORK}/fold{{fold}}.safetensors",
        curve=f"{METHOD_WORK}/fold{{fold}}.curve.csv",
        seen=f"{METHOD_WORK}/fold{{fold}}.csv",
    log:
        "results/logs/{benchmark}/{task}/{method}/train{fold}.log",
    conda:
        f"../envs/{TORCH}.yaml"
    threads: lambda wildcards: method_of(wildcards).cpu_threads
    resources:
        mem_mb=memory,
        runtime=minutes,
        gpu=lambda wildcards: int(
            DEVICE == "cuda"
            and training.learns(plan_of(wildcards), wildcards.task, wildcards.method)
        ),
        local_gpu=gpus.local_gpu(workflow, DEVICE),
    params:
        trainee=lambda wildcards: training.trainee(
            plan_of(wildcards), wildcards.task, wildcards.method, DEVICE
        ),
        course=lambda wildcards: training.course(
            plan_of(wildcards), wildcards.task, wildcards.method
        ),
        code=code("train", TORCH),
    script:
        "../scripts/train.py"


rule predict:
    """Run each fold's network on the cases that it never saw."""
    input:
        cases=CASES,
        listing=f"{WORK}/inputs/index.csv",
        weights=fold_weights,
        shards=lambda wildcards: shards_of(wildcards, "predict*.done"),
    output:
        directory(f"{METHOD_WORK}/predictions"),
    log:
        "results/logs/{benchmark}/{task}/{method}/predict.log",
    conda:
        f"../envs/{TORCH}.yaml"
    threads: lambda wildcards: method_of(wildcards).cpu_threads
    resources:
        mem_mb=memory,
        runtime=minutes,
        gpu=int(DEVICE == "cuda"),
        local_gpu=gpus.local_gpu(workflow, DEVICE),
    params:
        trainee=lambda wildcards: training.trainee(
            plan_of(wildcards), wildcards.task, wildcards.method, DEVICE
        ),
        inference=lambda wildcards: training.inference(
            plan_of(wildcards), wildcards.task, wildcards.method
        ),
        code=code("predict", TORCH),
    script:
        "../scripts/predict.py"


use rule predict as predict_shard with:
    input:
        cases=CASES,
        listing=f"{WORK}/inputs/index.csv",
        weights=fold_weights,
    output:
        touch(f"{METHOD_WORK}/shards/predict{SHARD}.done"),
    log:
        f"results/logs/{{benchmark}}/{{task}}/{{method}}/predict{SHARD}.log",
