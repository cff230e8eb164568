"""A reader can tell where each stretch of output came from, and what each name stands for."""

import re
from typing import NamedTuple

from builds import files_of

from kummergen import Fe, compile_formulas, formula


def test_a_product_cites_the_line_that_asked_for_it():
    text = files_of("cortex-m0")["kummer_formulas.S"]
    assert "p * q for p, q" not in text and "M(S(U)" in text


def test_constants_have_names():
    names = re.findall(
        r"^kummer__(\w+):", files_of("cortex-m0", "fast")["kummer_constants.S"], re.M
    )
    assert {"const_order", "const_mu", "const_0"} <= set(names)
    assert not [name for name in names if re.search("const_[0-9a-f]{8}", name)]


class Halves(NamedTuple):
    sum: Fe
    gap: Fe


def test_named_outputs_keep_their_names():
    @formula
    def split(x: Fe, y: Fe) -> tuple[Halves, Fe]:
        return Halves(x + y, x - y), x * y

    header = compile_formulas([split], prime=2**127 - 1, target="c")["kummer.h"]
    assert "(uint8_t out0_sum[16], uint8_t out0_gap[16], uint8_t out1[16], const" in header
