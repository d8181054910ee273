"""Every setting, defined once. Imports nothing heavy."""
