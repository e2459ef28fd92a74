"""Made-up data in each benchmark's official layout."""
