"""From a medical-imaging benchmark to a leaderboard that can be defended."""
