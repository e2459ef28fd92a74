"""One ranking over several tasks."""

from collections.abc import Mapping

import pandas as pd

from medpodium.rank.order import mid_rank, rank


def consensus(leaderboards: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Rank the mean of each method's mid-ranks. It comes last in a task that does not rank it."""
    by_task = {
        task: pd.to_numeric(board.set_index("method")["rank"]).astype(float).dropna()
        for task, board in leaderboards.items()
    }
    ranks = pd.DataFrame({task: each for task, each in by_task.items() if len(each)}).sort_index()
    places = mid_rank(-ranks.to_numpy(float))
    mean = places.sum(axis=1) / max(places.shape[1], 1)
    table = pd.DataFrame(
        {
            "rank": rank(-mean[:, None])[:, 0],
            "method": ranks.index,
            "mean_rank": mean,
            "tasks": ranks.count(axis="columns").to_numpy(),
        }
    )
    return table.sort_values("rank", kind="stable", ignore_index=True)
