"""Split checks and leaks, then folds that respect them."""
