"""One method against the truth, case by case."""
