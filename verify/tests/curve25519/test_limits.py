"""The limits that the scheme curve25519 promises to stay within."""

from functools import partial

import pytest
from builds import built
from standards import PINNED, PLAIN

from kummergen.verify.bench import measure

KIB = 1024
NAMES = "dh_shared", "signer_sign", "verify", "verify, at worst", "verify_pinned"
# Their cycles, and the flash of all functions.
FAST = {
    "avr": (12_500_000, 3_250_000, 13_000_000, 17_400_000, 3_600_000, 58 * KIB),
    "cortex-m0": (3_100_000, 850_000, 3_250_000, 4_350_000, 1_040_000, 40 * KIB),
    "cortex-m4": (440_000, 220_000, 540_000, 710_000, 209_000, 40 * KIB),
    "rv32": (2_100_000, 620_000, 2_200_000, 2_950_000, 675_000, 52 * KIB),
    "rv32 hazard3": (1_400_000, 435_000, 1_500_000, 2_000_000, 470_000, 48 * KIB),
}
PINNED_FLASH = dict(zip(FAST, (71_500, 37_000, 28_500, 65_500, 50_500), strict=True))

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("code", FAST)
def test_fast(code):
    target, _, core = code.partition(" ")
    make = partial(built, target, "fast", core=core or None, **PLAIN)
    whole = measure(make())
    pinned = measure(make(features=("pinned-verify",), pin_key=PINNED["pin_key"]))
    assert 0 < pinned.flash <= PINNED_FLASH[code]
    costs = pinned.functions | whole.functions
    found = *(costs[f"curve25519_{name}"].cycles for name in NAMES), whole.flash
    assert all(0 < x <= limit for x, limit in zip(found, FAST[code], strict=True)), found
    assert whole.static_ram == 0
    for name, cost in costs.items():
        is_short = name.split(",")[0] in ("curve25519_verify", "curve25519_verify_final")
        assert cost.stack <= (3 * KIB if is_short else 1200), name
    checked, quick, check = (
        costs[f"curve25519_{name}"].cycles for name in ("sign", "signer_sign", "secret_check")
    )
    assert checked <= quick + check


@pytest.mark.parametrize(("target", "flash"), [("avr", 24 * KIB), ("cortex-m0", 14 * KIB)])
def test_small(target, flash):
    figures = measure(built(target, "small", **PLAIN))
    assert figures.flash <= flash and figures.static_ram == 0
    assert max(cost.stack for cost in figures.functions.values()) <= 1200
