"""The networks that the pipeline trains. `build.py` is the way in."""
