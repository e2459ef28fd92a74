"""Baselines that the pipeline trains and runs."""
