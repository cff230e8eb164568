"""X25519 (RFC 7748) and Ed25519 (RFC 8032)."""

from kummergen.language import Family, Setting

SHORT_SCALARS = Setting("short_scalars", default=0, low=0, high=1)  # see short.py
# The most points in each of a pinned verifying key's two combs. By default, those of the table.
PINNED_ENTRIES = Setting("pinned_entries", default=0, low=2, high=8192)
FAMILY = Family(prefix="curve25519", settings=(SHORT_SCALARS, PINNED_ENTRIES))
