from medpodium.workflow import gpus, training

DEVICE = gpus.choose_device(CONFIG.device, workflow.is_main_process)
TORCH = "cuda" if DEVICE == "cuda" else "torch"
if DEVICE == "cuda":
    gpus.take_turns(workflow)

config["networks"] = {name: training.sources(plan) for name, plan in PLANS.items()}


rule train:
    """Train a network for one fold, or take its weights as they come."""
    input:
        cases=CASES,
        listing=f"{WORK}/inputs/index.csv",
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
        mem_mb=lambda wildcards: 2 * method_of(wildcards).memory_mb,
        gpu=int(DEVICE == "cuda"),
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
    output:
        directory(f"{METHOD_WORK}/predictions"),
    log:
        "results/logs/{benchmark}/{task}/{method}/predict.log",
    conda:
        f"../envs/{TORCH}.yaml"
    threads: lambda wildcards: method_of(wildcards).cpu_threads
    resources:
        mem_mb=lambda wildcards: method_of(wildcards).memory_mb,
        gpu=int(DEVICE == "cuda"),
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
