"""Official layouts, read into one table of cases."""
