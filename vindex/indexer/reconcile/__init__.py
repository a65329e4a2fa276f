"""Keeps the assets true to the files, without destroying anything that a user entered.

`observe` gathers what the index knows and what the disk shows (`state`). `plan` turns that into
actions, and touches neither disk nor index. `apply` records them.
"""
