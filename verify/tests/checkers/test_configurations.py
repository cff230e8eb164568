"""`verify` covers every text that the conditionals of the assembly can select."""

import re
from functools import cache

import pytest
from builds import built

from kummergen.base.documents import Source
from kummergen.base.errors import CheckError
from kummergen.driver import verification as suite
from kummergen.export import flat_files
from kummergen.targets import ASSEMBLY_TARGETS
from kummergen.verify import linked
from kummergen.verify.linked import gaps
from kummergen.verify.linked.text import check_same_c
from kummergen.verify.proof import kernels
from kummergen.verify.sim import Buffer, link, load

FORMULAS = Source(
    "chain.py",
    """
from kummergen import Bytes, Fe, formula, repeat
from kummergen.language import Table

T = Table("odd", [2**60 + 3, 2**59 + 5, 2**58 + 7, 2**57 + 9])

@formula
def short(x: Fe, k: Bytes[1]) -> Fe:
    return x * T[k] + (2**50 + 1)

@formula
def long(x: Fe, y: Fe) -> Fe:
    return repeat(TURNS, x, lambda z: z * y * y + x)
""",
)
TURNS = {"avr": 200, "cortex-m0": 200, "cortex-m4": 4000, "rv32": 600}  # of 250,000 cycles or more
GLUE, FIELD = "kummer_formulas.S", "kummer_field.S"
HOOK = "#if defined(KUMMER_HOOK)"


def build_for(target):
    source = Source(FORMULAS.name, FORMULAS.text.replace("TURNS", str(TURNS[target])))
    return built(target, formulas=source, prime=2**61 - 1)


def edited(target, name, pattern, replacement, count=1):
    files = flat_files(build_for(target))
    text, found = re.subn(pattern, replacement, files[name], count=count)
    assert found, f"{name} has no {pattern}"
    return {**files, name: text}


def check(target, files, name):
    (found,) = (each for each in suite.checks(build_for(target), files) if name in each.name)
    return found.run()


@cache
def scan():
    return next(k.name for k in build_for("avr").programs[0].kernels if k.data)


def test_an_avr_build_holds_on_every_family_and_names_them():
    files = flat_files(build_for("avr"))
    [(_, parts)] = check("avr", files, "conditionals")
    assert all(part in parts for part in ("atmega1284p", "atmega328p", "atxmega128a1", "attiny"))
    assert check("avr", files, "kummer_short") and check("avr", files, scan())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("#if RETURN_BYTES == 3", "#if FAR_FLASH", r"\(for atmega1284p\)"),
        (r"#if FAR_FLASH\n\tout", "#if RETURN_BYTES == 3\n\tout", r"\(for atmega1284p\)"),
        (r"#if FAR_FLASH\n(.*\n)#endif", r"\1", r"not its own .*\(for atmega328p\)"),
        (r"hh8\(.*", "0", "not that of one constant"),
        (r"hh8\(", "hi8(", "not that of one constant"),
        (r"(hh8\(\w+) \+ 0", r"\1 + 256", "not that of one constant"),
        (r"\telpm", "\tlpm", "above 64 KiB"),
        (r"\tclr\tr0\n\tout\t0x3b, r0\n", "", "with RAMPZ set"),
        (r"(\tout\t0x3d.*\n)(\tout\t0x3e.*\n)", r"\2\1", "SPH before SPL"),
        ("kummer_short:", r"\g<0>\nsubi r30, lo8(kummer_long)", "depends on the link"),
        ("kummer_short:", rf"\g<0>\n{HOOK}\n#if FAR_FLASH\n#else\nsei\n#endif\n#endif",
         "atmega328p with the hook"),
    ],
)  # fmt: skip
def test_a_fault_that_only_some_avrs_would_show(pattern, replacement, message):
    with pytest.raises(CheckError, match=f"kummer_short: .*{message}"):
        check("avr", edited("avr", GLUE, pattern, replacement), "kummer_short")


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"hh8\(.*", "0", "not that of one constant"),
        (r"\tout\t0x3b, r\d+\n(?![\s\S]*0x3b)", "", "returns with RAMPZ set"),
        (r"\telpm.*", r"\g<0>\nld r0, Z", "uses RAM with RAMPZ set"),
        (r"elpm\t(r\d+), Z\+", r"elpm \1, Z\nadiw r30, 1", "not that of one constant"),
    ],
)
def test_a_table_is_proved_wherever_it_lies(pattern, replacement, message):
    with pytest.raises(CheckError, match=f"{scan()}: .*{message}"):
        check("avr", edited("avr", FIELD, pattern, replacement), scan())


@pytest.mark.parametrize(
    "target", [t if t == "cortex-m0" else pytest.param(t, marks=pytest.mark.slow) for t in TURNS]
)
def test_the_hooks_gap_is_bounded_and_a_deleted_call_is_caught(target):
    build = build_for(target)
    configurations = linked.Configurations(build, flat_files(build))
    dict(linked.checks(configurations))["kummer_long"]()
    files = flat_files(build) | {"feed.c": "void feed(void) {}"}
    machine = load(link(target, files, flags=["-DKUMMER_HOOK=feed"]))
    measured = machine.call("kummer_long", Buffer(8), bytes(8), bytes(8), mark="feed").longest_gap
    own = 10  # the hook's own cycles, which the simulator counts
    assert measured - own <= configurations.timings.entries["entry_long"].longest <= 250_000

    without = edited(target, GLUE, r"\t\w+\t.*kummer__rt_hook\n", "", count=0)
    with pytest.raises(CheckError, match=r"kummer_long may run [\d,]+ cycles without calling"):
        check(target, without, "kummer_long")


def test_the_gaps_of_entries_add_up_in_the_c_layer():
    build = built("cortex-m0", features=("dh",))

    def longest(**entry):
        found = {f"entry_core_dh_{name}": gaps.Gaps(**entry) for name in ("public", "shared")}
        return linked.check_hook(build, flat_files(build), found)

    assert re.search(r"every 20\d,\d{3} cycles", longest(head=5, inner=7, tail=200_000))
    with pytest.raises(CheckError, match=r"kummer_dh_public may run 25\d,\d{3} cycles"):
        longest(head=5, inner=7, tail=250_000)


def test_the_name_that_hooked_c_calls_must_be_the_entrys():
    files = edited("cortex-m0", GLUE, "(_assembled_with_hook, kummer_)short", r"\1long")
    with pytest.raises(CheckError, match="kummer_short_assembled_with_hook is not kummer_short"):
        check("cortex-m0", files, "kummer_short")


def test_the_same_bytes_are_not_proved_twice(monkeypatch):
    lifted, solved = [], []
    for name, calls in (("place", lifted), ("solve", solved)):
        real = getattr(kernels, name)
        monkeypatch.setattr(
            kernels, name, lambda *a, f=real, c=calls, **k: c.append(a) or f(*a, **k)
        )
    check("avr", flat_files(build_for("avr")), "kummer__fe_add")
    assert [image.part for _, image, _ in lifted] == ["atmega2560", "atmega1284p", "atmega328p"]
    assert len(solved) == 1


def test_a_kernel_that_differs_in_one_configuration_is_proved_there():
    fault = rf"\g<0>\n{HOOK}\nmov r2, r1\n#endif"
    with pytest.raises(CheckError, match=r"fe_add: on the inputs .* with the hook\)"):
        check("cortex-m0", edited("cortex-m0", FIELD, "kummer__fe_add:", fault), "kummer__fe_add")


@pytest.mark.parametrize("target", ASSEMBLY_TARGETS)
def test_the_generated_conditionals_are_known(target):
    spaced = edited(target, GLUE, re.escape(HOOK), "  #  if defined ( KUMMER_HOOK ) // mine")
    assert check(target, spaced, "conditionals")


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        *(
            ("kummer_short:", f"kummer_short:\n{text}")
            for text in (
                "#ifdef DEBUG\nnop\n#endif",
                "#if FAR_FLASH\n#elif RETURN_BYTES == 2\nnop\n#endif",
                "#if FAR_FLASH && defined(__AVR_XMEGA__)\nnop\n#endif",
                "/* */ # \\\\\nif 0\n#endif",
                "%:if 0\n%:endif",
                "#define push pop",
                "#undef FAR_FLASH",
                '#include "mine.h"',
                "nop $ .ifdef mine\nnop\n.endif",
                '.include "mine.s"',
                "ldi r30, __AVR_ARCH__",
            )
        ),
        ("#define FAR_FLASH 0", "#define FAR_FLASH 1"),
        ("#define elpm lpm", r"\g<0>\n\tnop"),
        (r" \|\| defined\(__AVR_ATmega2561__\)", ""),
        (r"\Z", "#ifdef DEBUG\n#endif\n"),
    ],
)
def test_any_other_way_to_select_text_fails(pattern, replacement):
    with pytest.raises(CheckError, match=rf"{GLUE}:\d+: '"):
        check("avr", edited("avr", GLUE, pattern, replacement), "conditionals")


def test_a_failure_names_the_routine_and_not_an_empty_symbol():
    fault = edited("avr", GLUE, "kummer_short:\n", r"\g<0>kummer_y:\nnop\nkummer_z:\nspm\n")
    with pytest.raises(CheckError, match=r"kummer_short: kummer_short\+0x2 has the unknown"):
        check("avr", fault, "kummer_short")


C = """#define F(x) (x)
#include <stdint.h>
int f(int a)
{
    return a - 1 + + a + g("a b");
}
"""


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("a - 1", "a-1", True),
        (")\n{\n", ") {", True),
        ("(int a)", " (\n\tint /* mine */ a\n)", True),
        ("#define F(x) (x)", "  #  define F( x ) \\\n ( x )", True),
        ("\n", "\r\n", True),
        ("+ + a", "++ a", False),
        ("int f", "intf", False),
        ('"a b"', '"a  b"', False),
        ("F(x)", "F (x)", False),
        ("(x)\n#include", "(x) #include", False),
        ("<stdint.h>\n", "<stdint.h> ", False),
        ("F(x) (x)", "F(x)\n(x)", False),
    ],
)
def test_spacing_in_c_counts_only_where_it_means_something(old, new, is_same):
    assert old in C
    if is_same:
        check_same_c({"f.c": C}, {"f.c": C.replace(old, new)})
    else:
        with pytest.raises(CheckError, match=r"f\.c is not what"):
            check_same_c({"f.c": C}, {"f.c": C.replace(old, new)})
