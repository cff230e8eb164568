"""A loop over aligned blocks updates an entry's InPlace state where it lies."""

import pytest
from builds import built, each_target
from checkers.test_word_proofs import edited, prove

from kummergen.base.documents import Source
from kummergen.base.errors import CheckError
from kummergen.driver.lowering_checks import lowering_checks
from kummergen.verify.bench import measure

TEXT = """
from kummergen import Aligned, Blocks, Bytes, InPlace, Word, fold_blocks, formula

@formula
def soak(state: InPlace[Bytes[16]], key: Word[32], data: {}) -> Bytes[16]:
    def step(words, block):
        a, b, c, d = words
        return b, c, d ^ key, a + block.to_words(32)[0]
    return Bytes.from_words(fold_blocks(data, state.to_words(32), step))
"""
ALIGNED, UNALIGNED = (Source("s.py", TEXT.format(x)) for x in ("Aligned[Blocks[4]]", "Blocks[4]"))
WARNING = "It must not overlap the aligned blocks."


@each_target
def test_it_is_proved_and_measured(target):
    build = built(target, formulas=ALIGNED)
    assert set(measure(build).functions) == {"kummer_soak"}
    assert all(check.run() for check in lowering_checks(build))
    assert target == "c" or "equals its formula" in prove(build)[-1]


def test_only_aligned_blocks_spare_the_copy():
    aligned, unaligned = (built("cortex-m0", formulas=each) for each in (ALIGNED, UNALIGNED))
    frames = [build.programs[0].routines[-1].frame for build in (aligned, unaligned)]
    assert frames[0] + 16 <= frames[1]
    assert WARNING in aligned.files["kummer.h"] and WARNING not in unaligned.files["kummer.h"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"(bl\s+kummer__words_soak)", r"str r3, [r0]\n\1", "state|unknown|not the formula"),
        (r"(bl\s+kummer__words_soak)", r"ldr r4, [sp, #KEY]; ldrb r4, [r4]\n\1", "may replace it"),
        (r"bl\s+kummer__words_soak", "nop", "through one kernel"),
    ],
)
def test_a_mistake_is_named(pattern, replacement, message):
    build = built("cortex-m0", formulas=ALIGNED)
    key = build.programs[0].routines[-1].frame + 4  # the saved arguments follow the frame
    with pytest.raises(CheckError, match=f"kummer_soak.*({message})"):
        prove(build, edited(build, "kummer_soak", pattern, replacement.replace("KEY", str(key))))
