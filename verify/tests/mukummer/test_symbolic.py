"""The symbolic checks hold, and fail on formulas and constants that are wrong."""

import re
from dataclasses import replace
from random import Random

import pytest
from click.testing import CliRunner

from kummergen import CheckError, InputError, hadamard
from kummergen.base.documents import Source
from kummergen.cli import main
from kummergen.driver.profiles import load_profile
from kummergen.driver.request import Request
from kummergen.driver.schemes import load_scheme
from kummergen.formulas.genus2 import kummer
from kummergen.formulas.mukummer import scheme as declaration
from kummergen.formulas.mukummer.curve import load_curve
from kummergen.ir import ops
from kummergen.ir.graph import prune
from kummergen.language import Options
from kummergen.verify.genus2.combs import table_claim
from kummergen.verify.genus2.gaudry_schost import Divisor
from kummergen.verify.genus2.jacobian import check_curve
from kummergen.verify.genus2.surface import surface_identities
from kummergen.verify.mukummer import claims
from kummergen.verify.mukummer.scheme import checked_scheme
from kummergen.verify.schemes import check_formulas
from kummergen.verify.symbolic.identities import check_identities

CURVE = load_curve("gaudry-schost")


def fast_library(target="cortex-m0"):
    return declaration.protocols(Options(load_profile(target, "fast")))


def fast_findings(curve=None):
    scheme = checked_scheme(Options(load_profile("cortex-m0", "fast"), curve))
    return check_formulas(scheme.choosing(None), unchanged)


def unchanged(graph):
    return graph


def test_findings_say_how_each_identity_was_shown():
    findings = fast_findings()
    proved = {finding.formula for finding in findings if finding.method.startswith("proved")}
    assert proved >= {"xdbladd", "project", "recover", "add", "decompress", "lean_add", "double"}
    assert proved >= {"recover_sum", "add_sums", "negate_sum_if", "decompress_wrapped"}
    tested = [finding for finding in findings if not finding.method.startswith("proved")]
    assert all(
        f.method.startswith("tested") and ("2^-" in f.method or "no error bound" in f.method)
        for f in tested
    )


def test_a_surface_with_large_constants():
    findings = fast_findings("van-wamelen-127")
    assert "xdbladd" in {finding.formula for finding in findings}


@pytest.mark.parametrize(
    "name",
    [
        "xdbl",
        "xadd",
        "on_surface",
        "is_identity",
        "project",
        "recover",
        "add",
        "mixed_add",
        "lean_add",
        "add_sums",
        "double",
        "normalize",
        "compress",
        "lift",
    ],
)
def test_a_flipped_sign_after_the_passes_is_caught(name):
    def flip_inside(op, is_inside):
        field = next((each for each in ("graph", "body") if hasattr(op, each)), None)
        return replace(op, **{field: flip(getattr(op, field), is_inside)}) if field else op

    def flip(graph, is_inside=False):
        is_inside = is_inside or graph.name == name
        sums = [node for node in prune(graph).nodes if isinstance(node.op, ops.Linear)]
        if is_inside and sums:
            victim = Random(name).choice(sums)
            rows = tuple((*row[:-1], -row[-1]) for row in victim.op.rows)
            nodes = (replace(n, op=ops.Linear(rows)) if n is victim else n for n in graph.nodes)
        else:
            nodes = (replace(n, op=flip_inside(n.op, is_inside)) for n in graph.nodes)
        return replace(graph, nodes=tuple(nodes))

    fast = fast_library("cortex-m4" if name == "mixed_add" else "cortex-m0")
    with pytest.raises(CheckError, match="after the passes"):
        claims.check_formulas(fast, declaration.scheme(fast).choosing(None), flip)
    fast_findings()  # a failure leaves nothing behind that spoils the next check


@pytest.fixture
def generate(tmp_path, monkeypatch):
    """Runs `generate` on formulas that are traced afresh. It must fail, and write nothing."""
    monkeypatch.setattr(declaration, "_protocols", declaration._protocols.__wrapped__)

    def run():
        folder = tmp_path / "out"
        result = CliRunner().invoke(main, ["generate", "--target", "avr", "--out", str(folder)])
        assert result.exit_code == 1
        assert not folder.exists()
        return " ".join(result.output.split())

    return run


def test_a_flipped_sign_in_xdbladd_stops_generate(generate, monkeypatch):
    def wrong_sum(self, scaled, difference):
        x, y, z, t = scaled
        return kummer.M(kummer.S(hadamard(x, y, z, -t)), (1, *difference))

    monkeypatch.setattr(kummer.Kummer, "_sum", wrong_sum)
    assert 'formula xdbladd: the identity "It equals its definition' in generate()


def test_a_wrong_derived_constant_stops_generate(generate, monkeypatch):
    wrong = replace(CURVE.surface, inverse_dual=(833, -2499, -1617, -562))
    monkeypatch.setattr(declaration, "load_curve", lambda _: replace(CURVE, surface=wrong))
    assert 'formula xdbladd: the identity "It equals its definition' in generate()


def off_by_one(value):
    return (*value[:-1], off_by_one(value[-1])) if isinstance(value, tuple) else value + 1


@pytest.mark.parametrize("name", ["dual", "inverse_theta", "quadric", "product_factor"])
def test_wrong_surface_constants(name):
    wrong = replace(CURVE.surface, **{name: off_by_one(getattr(CURVE.surface, name))})
    with pytest.raises(CheckError, match="the identity"):
        check_identities(surface_identities(kummer.Kummer(wrong, True)), CURVE.prime, unchanged)


@pytest.mark.parametrize("name", ["nu", "f", "shift"])
def test_wrong_curve_constants(name):
    wrong = replace(CURVE.rosenhain, **{name: off_by_one(getattr(CURVE.rosenhain, name))})
    with pytest.raises(CheckError, match=f"constants.*{name}"):
        check_curve(wrong)


def test_a_wrong_table_entry(monkeypatch):
    fixed_base = fast_library().exchange.fixed_base
    monkeypatch.setattr(fixed_base.tables, "content", off_by_one(fixed_base.tables.content))
    with pytest.raises(CheckError, match="generator table"):
        table_claim(fixed_base, Divisor).check()


HEAD = """from kummergen import Bit, Bytes, Fe, formula, identity, select, sqrt
@formula
def norm(x: Fe, y: Fe) -> Fe:
    return x * x + 3 * y * y
"""


def users_findings(text):
    request = Request("c", formulas=Source("mine.py", HEAD + text), prime=2**127 - 1)
    return check_formulas(load_scheme(request, load_profile("c", "small")), unchanged)


def claim_text(parameters, result, decorator="@identity"):
    return f"{decorator}\ndef claim({parameters}):\n    return {result}\n"


CIRCLE = "@identity(given=lambda y, x: x * x + y * y - 1)"


@pytest.mark.parametrize(
    ("text", "method"),
    [
        (claim_text("x: Fe, y: Fe", "norm(x*x - 3*y*y, 2*x*y), norm(x, y) ** 2"), "proved"),
        (claim_text("x: Fe, y: Fe", "(1/x + 1/y, x/(y - y)), ((x + y)/(x*y), 0)"), "proved"),
        (claim_text("x: Fe, y: Fe", "norm(x, y), 1 + 2*y*y", CIRCLE), "proved.*given relations"),
        (claim_text("b: Bit, x: Fe", "select(b, -x, x) ** 2, x * x"), "proved"),
        (claim_text("x: Fe", "select(x.is_zero(), 1, x), x"), "proved.*no special case"),
        (claim_text("x: Fe", "x.low_bit(), ~(-x).low_bit()"), "tested.*no error bound"),
        (claim_text("x: Fe", "(x ** 2**125) ** 4, x * x"), "tested.*as large as the prime"),
        (claim_text("s: Bytes[4]", "s.set_bits(0).bit(1), s.bit(1)"), "tested"),
        (
            claim_text("x: Fe", "(x + 1)**2**99 * x + (x + 1)**2**99, (x + 1)**(2**99 + 1)"),
            "proved",
        ),
    ],
)
def test_users_identities(text, method):
    (finding,) = users_findings(text)
    assert (finding.formula, finding.identity) == ("mine.py:5", "claim")
    assert re.match(method, finding.method)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (claim_text("x: Fe, y: Fe", "norm(x, y), norm(y, x)"), CheckError, "5: .* claim fails"),
        (claim_text("x: Fe, y: Fe", "norm(x, y), 1 + y*y", CIRCLE), CheckError, "5: .* fails"),
        (claim_text("b: Bit, x: Fe", "select(b, -x, x), x"), CheckError, "5: .* when b = 1"),
        (claim_text("x: Fe", "(x, x), (x, -x)"), CheckError, "5: .* in value 2 of 2"),
        (claim_text("x: Fe", "(x + 1)**2**99, x**2**99 + 1"), CheckError, "5: .* at x = 0x"),
        (claim_text("x: Fe", "x * x"), InputError, "5: .* `return left, right`"),
        (claim_text("x: Fe", "x, x.is_zero()"), InputError, "5: .* of one shape"),
        (claim_text("x: Fe", "x == x"), InputError, "7: cannot compare"),
        (claim_text("x: Fe", "norm(x), x"), InputError, "7: norm takes"),
        (claim_text("x", "x, x"), InputError, "5: parameter 'x'"),
        (claim_text("x: Fe", "x, x", CIRCLE), InputError, "5: `given` takes 'y'"),
        (claim_text("x: Fe, y: Fe", "x.low_bit(), y.low_bit()", CIRCLE), InputError, "5: .*split"),
        (claim_text("x: Fe", "x, 0", "@identity(given=lambda x: (x, x - 1))"), InputError, "5: no"),
    ],
)
def test_users_mistakes(text, error, message):
    with pytest.raises(error, match=rf"^mine\.py:{message}"):
        users_findings(text)


def specified(body, sides, options=""):
    text = f"@formula\ndef f(x: Fe, y: Fe):\n    return {body}\n"
    return users_findings(text + claim_text("x: Fe, y: Fe", sides, f"@identity(of=f{options})"))


@pytest.mark.parametrize(
    ("body", "sides", "options", "method"),
    [
        ("x * y", "f(x, y), y * x", "", "identity$"),
        ("(x * y).is_zero()", "f(x, y), x.is_zero() | y.is_zero()", "", "identity$"),
        ("x / y", "f(x, y) * y, x", ", nonzero=lambda y: y", "stated divisors"),
        ("x * (z := y.inverse()), z.is_zero()", "f(x, y)[0] * y, x", "", "sets the flag"),
    ],
)
def test_an_identity_of_a_formula(body, sides, options, method):
    (finding,) = specified(body, sides, options)
    assert finding.formula == "f" and re.search(method, finding.method)


@pytest.mark.parametrize(
    ("body", "sides", "options", "message"),
    [
        ("select((x - 5).is_zero(), y, x)", "f(x, y), x", "", "special case"),
        ("x.is_zero() ^ y.is_zero()", "f(x, y), x.is_zero() | y.is_zero()", "", "special case"),
        ("x * y / y", "f(x, y), x", "", "divides by a value"),
        ("x / (x * y)", "f(x, y), 1 / y", ", nonzero=lambda y: y", "divides by a value"),
        ("x / y, x.is_zero()", "f(x, y)[0] * y, x", "", "flag may stay clear"),
        ("x.low_bit()", "f(x, y), x.low_bit()", "", "could not be shown"),
    ],
)
def test_an_identity_of_a_formula_allows_no_exception(body, sides, options, message):
    with pytest.raises(CheckError, match=message):
        specified(body, sides, options)


def test_an_identity_must_call_its_formula():
    with pytest.raises(InputError, match="must itself call f"):
        specified("x", "x, x")
