"""What the rules that train and run networks are told."""

from typing import Any

from medpodium.workflow.plan import BenchmarkPlan


def trainee(plan: BenchmarkPlan, task: str, key: str) -> dict[str, Any]:
    recipe = plan.entries[task][key].method.settings
    return {"recipe": recipe, "task": plan.task(task).outline()} | plan.model_input()
