"""The library's graphs on integers: costs, and the cases that the vectors do not reach."""

from dataclasses import replace
from functools import cache
from hashlib import shake_128
from itertools import accumulate, product
from operator import le
from random import Random

import pytest
from known_answers import SURFACES

from kummergen import InputError
from kummergen.base.profile import TableShape
from kummergen.driver.compiler import optimise
from kummergen.driver.profiles import load_profile
from kummergen.formulas.genus2.constants import derive_surface
from kummergen.formulas.genus2.kummer import wrap
from kummergen.formulas.genus2.lean import lean_add
from kummergen.formulas.genus2.projective import Doubling, mixed_add
from kummergen.formulas.mukummer.curve import Curve, load_curve
from kummergen.formulas.mukummer.curve_checks import random_points
from kummergen.formulas.mukummer.scheme import _protocols, scheme
from kummergen.ir.evaluate import evaluate
from kummergen.language.comb import Comb, meets_itself, plan_comb
from kummergen.machine.choices import Choices
from kummergen.passes.candidates import Candidates
from kummergen.report.counts import graph_counts
from kummergen.targets import find_target
from kummergen.verify.genus2.gaudry_schost import GENERATOR, LAMBDA, MU, Divisor, N, compress
from kummergen.verify.mukummer.model import GAUDRY_SCHOST, SurfaceModel

CURVE = load_curve("gaudry-schost")
profiles = pytest.mark.parametrize("profile", ["small", "fast"])


@cache
def built(profile, curve=CURVE, **changes):
    chosen = replace(load_profile("avr", profile), **changes)
    return _protocols(curve, not chosen.inline, chosen.table, chosen.spares_flash)


def entries(formulas):
    return scheme(formulas).choosing(None).graphs


def call(formulas, name, *args):
    """The entry's first result, or None if it refuses."""
    graph = next(graph for graph in entries(formulas) if graph.name == f"core_{name}")
    numbers = (x if isinstance(x, int) else int.from_bytes(x, "little") for x in args)
    result, *flags = evaluate(graph, *numbers)
    return result.to_bytes(graph.outputs[0].kind.length, "little") if all(flags) else None


@profiles
def test_no_formula_multiplies_more_than_the_paper(profile):
    formulas = built(profile)
    kummer, jacobian = formulas.exchange.kummer, formulas.signatures.jacobian
    backend = find_target("avr").backends(CURVE.prime, load_profile("avr", profile), Choices({}))[0]
    for subject, M, S, mc, exp in (
        (jacobian.project, 8, 1, 4, 0),
        (kummer.xadd, 14, 4, 4, 0),
        (kummer.xdbladd, 7, 12, 12, 0),
        (wrap, 7, 0, 0, 1),
        (mixed_add, 28, 5, 0, 0),
        (lean_add, 28, 3, 0, 0),
        (Doubling(0, 0).double, 28, 6, 0, 0),
        (jacobian.recover, 139, 12, 4, 1),
    ):
        # The ladder's step goes along, since a build with few squares makes products of them.
        graphs = dict.fromkeys(each.trace(CURVE.prime) for each in (subject, kummer.xdbladd))
        counts = graph_counts(optimise(list(graphs), Candidates(backend))[0])
        # A cheaper kind of multiplication may stand in for a dearer one.
        found = accumulate(counts[name] for name in ("M", "S", "mc"))
        assert all(map(le, found, accumulate((M, S, mc)))), (subject.name, counts)
        assert counts["exp"] == exp


@pytest.mark.parametrize("name", SURFACES)
def test_the_trimmed_ladder_on_named_curves(name):
    formulas, case = built("fast", load_curve(name)), SURFACES[name]["dh"][0]
    assert call(formulas, "dh_shared", case["secret"], case["peer"]) == case["shared"]
    small = SURFACES[name]["must_refuse"][-1]["peer"]
    assert call(formulas, "dh_shared", case["secret"], small) is None


@profiles
def test_elements_take_16_bytes_over_a_short_prime(profile):
    prime, theta, order = 2**89 - 1, (3, -7, 12, 19), 2**173 - 55  # not the true order
    surface = derive_surface(prime, theta)
    point = next(random_points(surface))
    peer = b"".join(x.to_bytes(16, "little") for x in point)
    formulas = built(profile, Curve("short", surface, order, 32, order, 16, point))
    secret = Random(0).randbytes(32)
    wanted = SurfaceModel(prime, theta, order, peer, 32, 16).dh_public(secret)
    assert call(formulas, "dh_shared", secret, peer) == wanted is not None


@profiles
def test_a_peer_with_zeros_is_refused(profile):
    for point in ((0, 1, 2), (1, 0, 0), (0, 0, 1), (5, CURVE.prime, 7)):
        peer = b"".join(x.to_bytes(16, "little") for x in point)
        assert call(built(profile), "dh_shared", 12345, peer) is None


@pytest.mark.parametrize("shape", [(6, 14), (5, 2), (3, 2), (4, 63)])
def test_the_comb_is_right_on_edge_secrets(shape):
    formulas = built("fast", table=TableShape(*shape))
    comb = formulas.exchange.fixed_base.terms[0].comb
    last = [2 * comb.multiple(0, entry) for entry in (0, comb.entries - 1)]  # twice a last entry
    for secret in (1, 2, N - 1, 2**249, *last):
        wanted = GAUDRY_SCHOST.dh_public(secret.to_bytes(32, "little"))
        assert call(formulas, "dh_public", secret) == wanted
    assert call(formulas, "dh_public", 0) is call(formulas, "dh_public", N) is None


def meets_itself_by_search(comb, order, offset):
    for k in range(offset + 2, offset + order, 2):
        signs = [2 * ((k + 2**comb.bits) >> i + 1 & 1) - 1 for i in range(comb.bits)]
        total = None
        for row, table in product(reversed(range(comb.rows)), reversed(range(comb.tables))):
            teeth = comb.multiple(table, comb.entries - 1) << row
            entry = sum(sign << i for i, sign in enumerate(signs) if teeth >> i & 1)
            if total is not None and 0 in ((total + entry) % order, (total - entry) % order):
                return True
            total = (total or 0) + entry
    return False


def test_the_search_for_exceptional_scalars_misses_none_in_small_groups():
    verdicts = set()
    for order, teeth, tables, m in product((251, 509, 769, 1021), (2, 3, 5), (1, 2, 3), (1, 3)):
        comb = Comb(teeth, tables, -(-((m + 1) * order).bit_length() // (teeth * tables)))
        args = comb, order, m * order
        verdicts.add((meets_itself_by_search(*args), meets_itself(*args)))
    assert verdicts - {(False, True)} == {(False, False), (True, True)}


def test_a_shape_with_exceptional_scalars_is_refused():
    with pytest.raises(InputError, match="8 teeth and 15 tables"):
        plan_comb(TableShape(8, 15), N)


@pytest.mark.parametrize("k", [0, 1, N - 2, N - 1, (N - 1) // 2])
def test_recover_flags_its_exceptional_scalars(k):
    assert call(built("small"), "base", k) is None


@profiles
@pytest.mark.parametrize(("d", "r"), [(1, 0), (2, 1), (N - 1, N - 1), (N // 2, 2)])
def test_signatures_made_to_be_special(profile, d, r):
    """A signer may choose the key and the commitment, with parts of order 2, but not h."""
    half = Divisor.of(-LAMBDA - MU, LAMBDA * MU, 0, 0)
    public, commitment = (compress(k * GENERATOR + half) for k in (d, r))
    digests = (shake_128(commitment + public + bytes(n)).digest(16) for n in range(64))
    h = next(h for h in (int.from_bytes(x, "little") for x in digests) if h % 2)
    assert call(built(profile), "commitment", (r - h * d) % N, h, public) == commitment


@profiles
def test_a_division_by_zero_is_never_accepted(profile):
    public = compress(GENERATOR)
    for s, h in ((5, 0), (5, 1), (0, 5), (5, 5), (N - 5, 5)):
        assert call(built(profile), "commitment", s, h, public) is None


def test_decoding_refuses_the_prime_as_a_coordinate():
    decompress = built("small").signatures.decompression.decompress.trace(CURVE.prime)
    with_zero_u1 = (u0 << 128 | w << 127 for u0 in range(2, 20) for w in (0, 1))
    encoded = next(x for x in with_zero_u1 if not evaluate(decompress, x)[4])
    assert evaluate(decompress, encoded | CURVE.prime)[4]
    with_zero_u0 = (u1 | w << 127 for u1 in range(2, 20) for w in (0, 1))
    assert all(evaluate(decompress, x | CURVE.prime << 128)[4] for x in with_zero_u0)
