"""For each `hybrid.` setting: another value, and what it needs in order to matter."""

# The schemes that map blocks, and so merge where the others collect.
HYBRIDS = ["block", "nftl", "bast", "fast", "superblock", "last"]

SUPERBLOCK = {"ftl": "superblock"}
LAST = {"ftl": "last"}

ROWS = {
    "hybrid.log_share": (0.1, {"ftl": "fast"}),
    "hybrid.group_blocks": (2, SUPERBLOCK),
    "hybrid.group_updates": (1, {**SUPERBLOCK, "hybrid.group_blocks": 64}),
    "hybrid.cached_maps": (2, SUPERBLOCK),
    "hybrid.sequential_above": ("512B", LAST),
    "hybrid.sequential_share": (0.5, LAST),
    "hybrid.hot_interval": (0.1, LAST),
}
