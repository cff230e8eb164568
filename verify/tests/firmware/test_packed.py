"""A context may lie at any address, whatever the optimiser makes of the C layer."""

from contextlib import nullcontext
from dataclasses import replace

import pytest
from builds import built

from kummergen.base.errors import CheckError
from kummergen.export import flat_files
from kummergen.formulas import SCHEME_NAMES
from kummergen.language import Context
from kummergen.verify.linked import check_c_layer


def only_contexts(part):
    kept = (f for f in part.functions if any(isinstance(each, Context) for each in f.arguments))
    return replace(part, functions=tuple(kept))


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("level", ["-O2", "-O3"])  # at -O1, a public index stops the check
@pytest.mark.parametrize("scheme", [name for name in SCHEME_NAMES if name != "group"])
@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "rv32"])
def test_no_path_takes_a_context_for_aligned(target, scheme, level):
    """The check puts every argument at odd addresses too, and refuses an unaligned access."""
    features = built("c", scheme=scheme).scheme.features
    names = sorted(f.name for f in features if not f.obstacle and not f.goes_with)
    build = built(target, scheme=scheme, features=tuple(names))
    parts = tuple(map(only_contexts, build.scheme.parts))
    narrowed = replace(build, scheme=replace(build.scheme, parts=parts))
    assert narrowed.scheme.functions
    flags = [level, *["-mno-unaligned-access"] * (target == "cortex-m4")]
    check_c_layer(narrowed, flat_files(build), flags=flags)


@pytest.mark.slow
def test_a_packed_configuration_is_constant_time():
    """GCC then loads a field with the byte after the struct, and shifts that byte out."""
    build = built("cortex-m0", features=("session",))
    assert "constant time" in check_c_layer(build, flat_files(build), flags=["-fpack-struct"])


@pytest.mark.parametrize(("shift", "leaks"), [("<< 8", False), ("<< 7", True), (">> 8", True)])
def test_a_secret_byte_counts_until_all_of_it_is_shifted_out(shift, leaks):
    build = built("cortex-m0", features=("dh",))
    files, call = flat_files(build), "kummer_core_dh_shared("
    added = f"""volatile union {{ uint8_t bytes[4]; uint32_t word; }} mixed;
        mixed.word = 0; mixed.bytes[3] = secret[0];
        if (mixed.word {shift}) kummer_wipe(shared, 1);"""
    files["kummer_dh.c"] = files["kummer_dh.c"].replace(call, f"{added}\n{call}")
    # The sample reads the secret once more, which is not what this test is about.
    build = replace(build, scheme=replace(build.scheme, reads_once=False))
    with pytest.raises(CheckError, match="branches on a secret") if leaks else nullcontext():
        assert "constant time" in check_c_layer(build, files)
