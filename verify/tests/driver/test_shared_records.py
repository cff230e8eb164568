"""Which checks two builds share, and which they must not."""

from functools import partial

from builds import built

from kummergen.driver.assembly_checks import AssemblyProofs
from kummergen.driver.formula_checks import formula_checks

exchange = partial(built, features=("dh", "hash"))


def shared(checks, *builds):
    first, second = ({check.name: check.key for check in checks(build)} for build in builds)
    return {name for name, key in first.items() if key and key == second.get(name)}


def test_curves_share_the_proofs_of_kernels_without_elements_only():
    builds = exchange("cortex-m0"), exchange("cortex-m0", curve="cm-128")
    names = shared(lambda build: AssemblyProofs(build, build.files).checks(), *builds)
    assert {"kummer__bytes_bit_at_32", "kummer__scalar_difference_32"} <= names
    assert any("keccak" in name for name in names)
    assert not any("__fe_" in name for name in names)


def test_targets_share_the_claims_that_see_no_passes():
    def checks(build):
        return formula_checks(build, is_shipped=True)

    names = shared(checks, exchange("cortex-m0"), exchange("rv32"))
    assert "claims 2" in names and "claims 1" not in names
    assert not shared(checks, exchange("cortex-m0"), exchange("cortex-m0", curve="cm-128"))
