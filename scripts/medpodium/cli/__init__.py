"""The `medpodium` command: one module for each sub-command.

These modules are all imported to print the help, so each imports the library inside its function.
"""
