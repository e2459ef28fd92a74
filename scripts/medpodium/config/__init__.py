"""What a run, a benchmark and a task are made of."""
