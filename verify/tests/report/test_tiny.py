"""The profile tiny: its flash, its bound of four times the cycles of small, and its results."""

import runpy
from dataclasses import replace

import pytest
from builds import CHECKOUT, build_once, built, each_core
from commands import refusal

from kummergen.driver.footprint import cycles_of, footprints_of
from kummergen.driver.request import Pin, Request
from kummergen.export import flat_files
from kummergen.export.layouts import arrange, requests_for
from kummergen.formulas import SCHEME_NAMES
from kummergen.targets import ASSEMBLY_TARGETS, TARGET_NAMES, core_for, target_folder
from kummergen.verify.bench import measure
from kummergen.verify.sim import link

# By scheme, feature and linked functions: the most flash on AVR, the M0, the M4 and RV32.
FLASH = {
    "mukummer verify verify": (5600, 4370, 4290, 4700),
    "mukummer dh dh_shared dh_public": (2630, 1860, 1786, 2050),
    "curve25519 verify verify": (6340, 4070, 3940, 4750),
    "curve25519 dh dh_shared": (1720, 1080, 980, 1190),
    "p256 verify verify_digest": (4540, 2870, 3140, 3570),
}
SLOWDOWN = 4


def request_for(target, scheme, **options):
    return Request(target, "tiny", scheme=scheme, core=core_for(target, "hazard3"), **options)


def assert_within_the_bound(request):
    tiny, small = (
        {each.name: each.cycles for each in footprints_of(made, cycles_of(made)).functions()}
        for made in (build_once(request), build_once(replace(request, profile="small")))
    )
    names = [name for name in tiny if tiny[name]]
    assert names and [name for name in names if tiny[name] > SLOWDOWN * small[name]] == []


@pytest.mark.slow
@pytest.mark.sampled
@each_core
@pytest.mark.parametrize("row", FLASH)
def test_flash_and_cycles(row, target):
    scheme, feature, *functions = row.split()
    made = build_once(request_for(target, scheme, features=(feature,)))
    image = link(target, flat_files(made), keep=[f"{made.prefix}_{name}" for name in functions])
    assert 0 < image.flash <= FLASH[row][ASSEMBLY_TARGETS.index(target)]
    assert_within_the_bound(made.request)


@pytest.mark.exhaustive
@each_core
@pytest.mark.parametrize("scheme", SCHEME_NAMES)
def test_every_function_is_right_and_within_the_bound(scheme, target):
    with_everything = runpy.run_path(CHECKOUT / "benchmarks/c_layers.py")["with_everything"]
    request = with_everything(request_for(target, scheme))
    assert measure(build_once(request)).static_ram == 0  # measuring checks each result
    assert_within_the_bound(request)


def test_a_scan_that_needs_more_than_the_low_registers_is_compiled():
    peer = Pin("peer", (9).to_bytes(32, "little"))
    made = build_once(
        request_for("cortex-m4", "curve25519", features=("pinned-dh",), pin_peer=peer)
    )
    assert "table_peer_scan" in made.programs[0].codes


@pytest.mark.exhaustive
def test_the_compact_formulas_run_as_c():
    assert "p256_verify_digest" in measure(built("c", "tiny", scheme="p256")).functions


@pytest.mark.slow
def test_a_layout_for_all_targets():
    request = Request("avr", "tiny", features=("dh",), scheme="curve25519")
    builds = list(map(build_once, requests_for("platformio", request)))
    texts = arrange("platformio", builds).files.values()
    assert [made.profile.name for made in builds] == ["tiny"] * len(TARGET_NAMES)
    assert sum("rt_interpret:" in text for text in texts) == len(ASSEMBLY_TARGETS)


@pytest.mark.parametrize("key", ["interpret", "compact_kernels"])
def test_the_target_c_refuses_the_keys_for_assembly(tmp_path, key):
    text = (target_folder("c") / "tiny.yaml").read_text()
    (tmp_path / "own.yaml").write_text(f"{text}{key}: true\n")
    assert key in refusal("report", "--target=c", "--profile", tmp_path / "own.yaml")
