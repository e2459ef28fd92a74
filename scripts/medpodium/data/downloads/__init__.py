"""`data: download`. Only the rule `download` imports this, in an environment of its own."""
