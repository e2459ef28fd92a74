"""Reading and writing files as users bring them."""
