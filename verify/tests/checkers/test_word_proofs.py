"""Word kernels and loops over blocks are proved from their bytes, and their mistakes are named."""

import re
from dataclasses import replace
from itertools import islice

import pytest
from builds import built, each_core, each_profile, each_target
from random_words import random_file

from kummergen.base.documents import Source
from kummergen.base.errors import CheckError
from kummergen.driver.lowering_checks import lowering_checks
from kummergen.export import flat_files
from kummergen.ir.word_ops import WordCode
from kummergen.verify.bench import measure
from kummergen.verify.linked import Configurations, check_kernel, checks
from kummergen.verify.linked.reference import only_folds
from kummergen.verify.linked.unassembled import UnassembledConfigurations
from kummergen.verify.mutation.campaign import ESCAPED, WRONG, Campaign
from kummergen.verify.proof.kernels import Ledger, prove_kernel

WORDS = Source(
    "sums.py",
    """
from kummergen import Blocks, Bytes, InPlace, Word, fold_blocks, formula

@formula
def checksum(start: Word[32], data: Blocks[8]) -> Word[32]:
    def step(total, block):
        low, high = block.to_words(32)
        return (total + low).rotate_left(5) ^ high
    return fold_blocks(data, start, step)

@formula
def stir(state: InPlace[Bytes[12]]) -> Bytes[12]:
    a, b, c = state.to_words(32)
    a = a ^ b & c
    b = b + a
    return Bytes.from_words([a, b, c ^ b >> 3])
""",
)
ELEMENTS = Source(
    "poly.py",
    """
from kummergen import Blocks, Fe, Prime, fold_blocks, formula
P = Prime(2**130 - 5)

@formula
def poly(r: Fe, data: Blocks[16]):
    return fold_blocks(data, 0, lambda total, block: (total + block.to_fe()) * r)

@formula
def nested(r: Fe, data: Blocks[16], more: Blocks[5]):
    def outer(state, block):
        x = fold_blocks(more, state[0] + block.to_fe(), lambda y, each: y * r + each.to_fe())
        return x, state[1] ^ block.bit(3)
    return fold_blocks(data, (r, r.is_zero()), outer)
""",
)


MAPS = Source(
    "maps.py",
    """
from kummergen import Aligned, Blocks, Bytes, Word, formula, map_blocks, select

@formula
def turned(start: Word[16], key: Word[32], data: Aligned[Blocks[12]]):
    def step(count, block):
        a, b, c = block.to_words(32)
        new = key.rotate_left(3) + key ^ c, Word[32].of(count), a + b
        return count + Word[16].of(a), Bytes.from_words(new)
    return map_blocks(data, start, step)

@formula
def chosen(data: Aligned[Blocks[4]], last: Bytes[4], mask: Bytes[4]):
    def step(before, block):
        return block, select(before.bit(0), block, before)
    last, new = map_blocks(data, last, step)
    return new, last ^ mask
""",
)


def prove(build, files=None, kind=Configurations):
    """The result of each word kernel's proof, and then of each entry's."""
    configurations = kind(build, files or flat_files(build))
    kernels = (k for k in build.programs[0].kernels if isinstance(k.op, WordCode))
    results = [check_kernel(configurations, kernel) for kernel in kernels]
    return results + [run() for _, run in checks(configurations)]


def edited(build, routine, pattern, replacement):
    files = flat_files(build)
    (name,) = (name for name, text in files.items() if f"\n{routine}:" in text)
    head, label, tail = files[name].partition(f"\n{routine}:")
    body, size, tail = tail.partition(".size")
    body, count = re.subn(pattern, replacement, body, count=1)
    assert count == 1, f"{routine} has no {pattern}"
    return {**files, name: head + label + body + size + tail}


@each_core
def test_words_and_blocks_are_proved_and_measured(target):
    build = built(target, formulas=WORDS)
    results = prove(build)
    assert sum("by induction on the blocks" in result for result in results) == 1
    assert sum("equals its formula" in result for result in results) == 2
    assert len(prove(build, build.files, UnassembledConfigurations)) == len(results)
    assert set(measure(build).functions) == {"kummer_checksum", "kummer_stir"}


@each_target
def test_maps_are_proved_and_measured(target):
    build = built(target, formulas=MAPS)
    assert set(measure(build).functions) == {"kummer_turned", "kummer_chosen"}
    if target == "c":
        assert all(check.run() for check in lowering_checks(build))
    else:
        assert sum("equals its formula" in result for result in prove(build)) == 2


def test_a_block_size_that_is_also_the_place_of_a_flag_is_proved():
    text = """
from kummergen import Blocks, Word, fold_blocks, formula

@formula
def wide(start: Word[32], data: Blocks[128]) -> Word[32]:
    return fold_blocks(data, start, lambda total, block: total + block[:4].to_words(32)[0])
"""
    assert "by induction on the blocks" in prove(built("avr", formulas=Source("wide.py", text)))[0]


@each_core
def test_products_are_proved(target):
    text = """
from kummergen import Word, formula

@formula
def products(a: Word[32], b: Word[32], c: Word[64], d: Word[64], e: Word[16]):
    return a * b, c * d, d * 175, Word[32].of(e) * -1, Word[64].of(a) * Word[64].of(b)
"""
    assert "circuit" in prove(built(target, formulas=Source("products.py", text)))[0]


@pytest.mark.slow
@each_core
def test_loops_with_field_kernels_are_proved(target):
    assert len(prove(built(target, formulas=ELEMENTS))) == 2


@pytest.mark.slow
@pytest.mark.sampled
@each_core
@each_profile
def test_random_formulas_are_proved(target, profile):
    source = Source("random.py", random_file(f"proved {target} {profile}"))
    assert (
        sum("equals its formula" in r for r in prove(built(target, profile, formulas=source))) == 4
    )


STIR, KERNEL, ENTRY = "kummer__words_stir", "kummer__words_checksum", "kummer_checksum"
# Flips a bit of the state if its first word is 0x5a3c9617, which no sample shows.
RARE = """
ldr r1, [r0]; movs r2, #0x5a; lsls r2, #8; adds r2, #0x3c; lsls r2, #8; adds r2, #0x96
lsls r2, #8; adds r2, #0x17; eors r2, r1; negs r2, r2; movs r2, #0; adcs r2, r2
eors r1, r2; str r1, [r0]
"""
COUNT, POINTER = r"subs\s+(r\d), #1\n", r"adds\s+(r\d), #8\n"
MISTAKES = [
    (STIR, r"adds(\s+r\d, r\d, r\d)", r"subs\1", r"result number 1 of sums.py:15 \(b = b \+ a\)"),
    (STIR, r"ands", "orrs", r"first word that differs .*sums.py:14.* wrong on the inputs 0x"),
    (STIR, r"(str\s+r\d, \[r0), #8", r"\1, #4", "moves or stores one wrongly"),
    (STIR, "^", RARE, "not shown to be right"),
    (STIR, "^", "\nldr r1, [r0]; cmp r1, #0; beq 1f; 1:", "branches on a secret"),
    (KERNEL, r"ldrb(\s+r\d, \[r\d, #4\])", r"ldr\1", "may not be aligned"),
    (KERNEL, r"(ldrb\s+r\d, \[r\d), #7\]", r"\1, #8]", "offset 8 of a block"),
    # Each of these is right for one block.
    (KERNEL, POINTER, r"adds \1, #7\n", "offset -1 of a block"),
    (KERNEL, POINTER, "nop\n", "offset -. of a block"),
    (KERNEL, r"bne", "nop @", "never tests"),
    (KERNEL, COUNT, r"lsrs \1, #1\n", "branches on"),
    (KERNEL, r"(ldr\s+r\d, \[r0, #0\]\n)(\S+:\n)", r"\2\1", "after several blocks"),
    (ENTRY, r"\.word\s+\d+0\n\t\.cfi_endproc", ".word 8\n\t.cfi_endproc", "an unknown value"),
    (ENTRY, r"subs\s+r0, r0, r1", "subs r0, #1", "does not test whether"),
    (ENTRY, r"\tbcs", "\tb", "does not stop|right count"),
    (ENTRY, r"\tb\s+\S+\n", "", "branches on an unknown value"),
    (ENTRY, r"(bl\s+kummer__words_checksum)", r"\1\nmovs r0, #0\nstr r0, [sp]", "one kernel"),
    (ENTRY, r"bl\s+\w+_hook(\n#endif\n[^#]*(#\d[^#]*)*bl\s+\w+_words_)", r"nop\1", "the hook"),
]


@pytest.mark.parametrize(("routine", "pattern", "replacement", "message"), MISTAKES)
def test_a_mistake_is_named(routine, pattern, replacement, message):
    build = built("cortex-m0", formulas=WORDS)
    with pytest.raises(CheckError, match=f"{routine}.*({message})"):
        prove(build, edited(build, routine, pattern, replacement))


@pytest.mark.parametrize(
    ("length", "message"),
    [("li a3, 8", "never tests"), ("slli a3, a3, 4; addi a3, a3, -8", "branches on")],
)
def test_an_end_that_is_right_for_one_block_only_is_not_proved(length, message):
    build = built("rv32", formulas=WORDS)
    with pytest.raises(CheckError, match=f"{KERNEL}.*{message}"):
        prove(build, edited(build, KERNEL, r"slli\s+a3, a3, 3\n", f"{length}\n"))


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"(bl\s+kummer__fe_)mul", r"\1add", "is not the formula's|calls fe_add"),
        (r"adds\s+r1, #16", "adds r1, #15", "address that depends on an unknown"),
    ],
)
def test_a_mistake_in_a_loop_with_field_kernels_is_named(pattern, replacement, message):
    build = built("cortex-m0", formulas=ELEMENTS)
    with pytest.raises(CheckError, match=f"kummer_poly.*({message})"):
        prove(build, edited(build, "kummer_poly", pattern, replacement))


@pytest.mark.parametrize(
    ("routine", "pattern", "replacement", "message"),
    [
        ("_words_turned", r"adds\s+r2, #12", "nop", "offset -.* of a new block"),
        ("_words_turned", r"(str\s+r\d, \[r2), #8", r"\1, #4", "not written"),
        ("_words_turned", r"\teors", r"\torrs", "wrong on the inputs"),
        ("_words_turned", r"(loop1:\n)", r"\1str r2, [r2, #8]\n", "after writing an output"),
        ("turned", r"(bl\s+kummer__words_turned)", r"movs r2, r1\n\1", "the next blocks"),
        ("chosen", r"adds\s+r2, #4", "nop", "unknown value"),
        ("chosen", r"(loop\d:\n)", r"\1str r0, [r2]\n", "may replace it"),
        ("chosen", r"(adds\s+r2, #4\n)", r"\1ldr r0, [sp, #48]; strb r2, [r0]\n", "a later block"),
    ],
)
def test_a_mistake_in_a_map_is_named(routine, pattern, replacement, message):
    build = built("cortex-m0", formulas=MAPS)
    with pytest.raises(CheckError, match=f"kummer_{routine}.*({message})"):
        prove(build, edited(build, f"kummer_{routine}", pattern, replacement))


def test_gates_that_a_right_image_has_left_prove_no_wrong_one():
    build, ledger = built("cortex-m0", formulas=WORDS), Ledger()
    program = build.programs[0]
    (kernel,) = (kernel for kernel in program.kernels if kernel.name == "words_checksum")
    # It loads the state anew in each turn, so it is right for one block only.
    wrong = edited(build, KERNEL, r"(ldr\s+r\d, \[r0, #0\]\n)(\S+:\n)", r"\2\1")
    first, second = (Configurations(build, f).links[0].image for f in (flat_files(build), wrong))
    prove_kernel(kernel, program.field, first, "kummer", ledger)
    with pytest.raises(CheckError, match="after several blocks"):
        prove_kernel(kernel, program.field, second, "kummer", ledger)


def test_only_a_plain_loop_may_take_its_blocks_in_pieces():
    kernels = built("cortex-m0", formulas=WORDS).programs[0].kernels
    (op,) = (kernel.op for kernel in kernels if kernel.name == "words_checksum")
    unchanged = replace(op, graph=replace(op.graph, outputs=op.graph.inputs[:1]))
    assert only_folds(op) and not only_folds(unchanged)


@pytest.mark.slow
@pytest.mark.sampled
@each_core
def test_no_mutant_escapes(target):
    campaign = Campaign(built(target, formulas=WORDS), seed=0)
    verdicts = [judgement.verdict for judgement in islice(campaign.judgements(), 20)]
    assert WRONG in verdicts and ESCAPED not in verdicts
