"""For each setting of ageing: another value, and what it needs."""

AGED = {"precondition": "steady", "ftl": "dftl"}

ROWS = {
    "steady.shared": (True, AGED),
    "steady.warm": (False, AGED),
    "steady.method": ("formula", {"precondition": "steady"}),
    "steady.most_pages": (100, {"precondition": "auto"}),
}
