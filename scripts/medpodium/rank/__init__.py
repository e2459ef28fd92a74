"""From per-case scores to a ranking, and how far it can be trusted."""
