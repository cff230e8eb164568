"""Users' formulas: what they mean, and how mistakes are reported."""

import random
import sys
from fractions import Fraction
from typing import NamedTuple

import pytest
from commands import output, refusal

from kummergen import (
    Bit,
    Bytes,
    Fe,
    InputError,
    compile_formulas,
    evaluate,
    formula,
    ladder,
    select,
    sqrt,
)
from kummergen.base.expression import parse_integer
from kummergen.verify.sim import Buffer, link, load

P = 2**127 - 1
HEAD = "from kummergen import *\n\n@formula\n"


def show(tmp_path, text, prime="2**127 - 1"):
    (path := tmp_path / "mine.py").write_text(HEAD + text)
    return "report", "--target", "c", "--profile", "small", "--formulas", path, "--prime", prime


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("def f(x: Fe):\n    if x:\n        return x\n", 5, "cannot branch"),
        ("def f(x: Fe):\n    return x if x == 0 else -x\n", 5, "cannot compare"),
        ("def f(x: Fe):\n    return x * 0.5\n", 5, "float"),
        ("def f(x: Fe):\n    return x * (1 / 3)\n", 5, "float"),
        ("def f(x: Fe):\n    return x ** x\n", 5, "exponent"),
        ("def f(x: Fe):\n    return f(x)\n", 5, "calls itself"),
        ("def f(x: Fe):\n    return g(x)\n@formula\ndef g(x: Fe):\n    return f(x)\n", 8, "itself"),
        (
            "def f(x: Fe):\n    return g(x, x)\n@formula\ndef g(x: Fe):\n    return x\n",
            5,
            "takes (x)",
        ),
        ("def f(x):\n    return x\n", 3, "annotated"),
        ("def f(x: Fe):\n    x + 1\n", 3, "result of f"),
        ("def f(x: Fe) -> tuple[Fe, Fe]:\n    return x\n", 3, "tuple of 2"),
        ("def f(x: Fe):\n    return y\n", 5, "NameError"),
        ("def f(x: Fe):\n    return x % 3\n", 5, "TypeError"),
        ("def f(x: Fe):\n    return (x\n", 5, "never closed"),
        ("def f(x: Fe):\n    return select(x, x, x)\n", 5, "expected a Bit"),
        ("def f(k: Bytes[4]):\n    return k.bit(32)\n", 5, "no bit 32"),
        # From Python 3.14 on, every annotation runs late, like one in quotes.
        ("def f(k: Bytes[0]):\n    return k\n", 4 if sys.version_info < (3, 14) else 3, "length"),
        ("def f(x: Fe):\n    return repeat(3, x, lambda y: (y, y))\n", 5, "expected a Fe"),
        ("def f(x: Fe):\n    while True:\n        x = x * x\n", 6, "more than 20,000"),
        ("def f(k: 'Bytes[0]'):\n    return k\n", 3, "length"),
        ("def f(x: 'Fe[3]'):\n    return x\n", 3, "annotations of f"),
        ("def f(x: 'Fe Fe'):\n    return x\n", 3, "annotations of f"),
        ("def f(k: Bytes[200]):\n    return k + k\n", 5, "not 400"),
        ("def f(x: Fe):\n    return x, b''\n", 3, "not 0"),
        ("def f(x: Fe):\n    return x\ng = formula(name=5)(f.function)\n", 6, "a string"),
        ("def wipe(x: Fe):\n    return x\n", 3, "library itself"),
        ("def größe(x: Fe):\n    return x\n", 3, "ASCII"),
    ],
)
def test_mistakes_name_the_line(tmp_path, text, line, cause):
    message = refusal(*show(tmp_path, text))
    assert f"mine.py:{line}: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("prime", "cause"),
    [
        ("2**127 + 1", "3 divides it"),
        ("(2**61 - 1) * (2**89 - 1)", "composite"),
        ("2**31 - 1", "31 bits"),
        ("2**521 - 1", "521 bits"),
        ("1 - 2**127", "negative"),
        ("9**9**9", "too large"),
        ("__import__('os').getpid()", "not an integer"),
        ("1e40", "not an integer"),
    ],
)
def test_bad_primes(tmp_path, prime, cause):
    assert cause in refusal(*show(tmp_path, "def f(x: Fe):\n    return x\n", prime))


def test_ways_to_write_a_number():
    for text in ("2**127-1", " 2^127 − 1", hex(P), hex(P).upper(), f"{P:_}", f"00{P}"):
        assert parse_integer(text) == P


def test_private_formulas_are_not_exported(tmp_path):
    text = "def f(x: Fe):\n    return _g(x)\n@formula\ndef _g(x: Fe):\n    return x * x\n"
    rows = [line.split()[:2] for line in output(*show(tmp_path, text)).splitlines()]
    assert [name for name, *kind in filter(None, rows) if kind == ["entry"]] == ["f"]


class Pair(NamedTuple):
    x: Fe
    y: Fe


@formula
def assorted(pair: Pair, flag: Bit, data: Bytes[40]):
    power = ladder(data[:2], Fe.of(1), lambda r, bit: select(bit, r * r * pair.x, r * r))
    return Pair(pair.x / pair.y, Fraction(1, 3) - pair.x**-2), power, ~flag, data.to_fe()


def test_evaluate():
    data = bytes(range(40))
    pair, power, flag, number = evaluate(assorted, (5, 0), 1, data, prime=P)
    assert pair == Pair(0, (pow(3, -1, P) - pow(25, -1, P)) % P)
    assert (power, flag, number) == (pow(5, 256, P), 0, int.from_bytes(data, "little") % P)
    with pytest.raises(InputError, match="expected a Bytes"):
        evaluate(assorted, (5, 0), 1, b"", prime=P)


@pytest.mark.parametrize("prime", [P, 2**255 - 19, 2**64 - 2**32 + 1])
def test_square_roots(prime):
    for x in (0, 1, *(random.Random(n).randrange(prime) for n in range(8))):
        root, exists = evaluate(sqrt, x, prime=prime)
        assert exists == (pow(x, (prime - 1) // 2, prime) <= 1)
        assert (root * root % prime, root % 2) == (x * exists, 0)


@formula
def fe_mul(int: Fe, out: Fe) -> Fe:
    return int * out  # */ this text lands in a comment /* ??/ \


@pytest.mark.parametrize("target", ["avr", "cortex-m0", "c"])
def test_awkward_names_and_comments(target):
    files = compile_formulas([fe_mul], prime=P, target=target, prefix="my")
    machine = load(link(target, files | {"user.c": '#include "my.h"\n'}))
    six, seven = (n.to_bytes(16, "little") for n in (6, 7))
    assert machine.call("my_fe_mul", Buffer(16), six, seven).buffers[0] == b"\x2a" + bytes(15)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"formulas": []}, "no formulas"),
        ({"formulas": fe_mul}, "a list"),
        ({"formulas": [fe_mul.function]}, "marked @formula"),
        ({"identities": [fe_mul]}, "marked @identity"),
        ({"prime": "2**127 - 1"}, "an integer"),
    ],
)
def test_wrong_calls_from_python(wrong, cause):
    with pytest.raises(InputError, match=cause):
        compile_formulas(**{"formulas": [fe_mul], "prime": P, "target": "c"} | wrong)


def test_many_bits_at_once():
    @formula
    def cleared(data: Bytes[200]):
        return data.clear_bits(*range(1592)).set_bits(0)

    assert evaluate(cleared, b"\xff" * 200, prime=P) == b"\1" + bytes(198) + b"\xff"


def test_calls_that_multiply_are_refused_quickly():
    def twice(inner):
        @formula
        def outer(x: Fe):
            return inner(inner(x))

        return outer

    tower = twice(lambda x: x * x)
    for _ in range(30):
        tower = twice(tower)
    with pytest.raises(InputError, match="more than 200,000 operations"):
        compile_formulas([tower], prime=P, target="c")


def test_too_large_for_the_part():
    @formula
    def hoard(x: Fe) -> Fe:
        values = [x := x * x for _ in range(1100)]
        for value in values:
            x = x * value
        return x

    with pytest.raises(InputError, match="bytes of RAM"):
        compile_formulas([hoard], prime=P, target="avr")
