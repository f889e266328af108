"""For each `report.` setting: another value, and what it needs in order to matter."""

ROWS = {"report.slowest": (3, {})}
