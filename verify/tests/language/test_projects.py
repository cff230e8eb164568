"""Users' projects: a stated prime, several files, a scheme of their own, the library's formulas."""

import json
import shutil

import pytest
from builds import CHECKOUT, manual_example
from commands import output, refusal

from kummergen import Fe, InputError, formula, ladder, swap
from kummergen.formulas import genus2
from kummergen.formulas.genus2 import GENERATOR, IDENTITY, KUMMER_GENERATOR, PRIME, Mumford
from kummergen.formulas.genus2.gaudry_schost import SURFACE
from kummergen.formulas.genus2.kummer import Kummer
from kummergen.language import Bytes, identity
from kummergen.verify.genus2.gaudry_schost import Divisor
from kummergen.verify.symbolic.identities import check_identities

SQUARE = "from kummergen import *\n{}\n@formula\ndef f(x: Fe):\n    return x * x\n"
REPORT = "report", "--target", "c", "--profile", "small", "--formulas"


def written(folder, **files):
    """The first file's path. `a__b` stands for a/b.py."""
    paths = [folder / f"{name.replace('__', '/', 1)}.py" for name in files]
    for path, text in zip(paths, files.values()):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return paths[0]


@pytest.fixture
def poly1305(tmp_path):
    return shutil.copytree(CHECKOUT / "examples" / "poly1305", tmp_path / "source") / "poly1305.py"


def test_a_stated_prime_needs_no_option_and_allows_no_other(tmp_path):
    main = written(tmp_path, main=SQUARE.format("P = Prime(2**61 - 1)"))
    assert output(*REPORT, main) == output(*REPORT, main, "--prime", "2**61-1")
    assert "but P in" in refusal(*REPORT, main, "--prime", "2**127-1")
    assert "states no prime" in refusal(*REPORT, written(tmp_path, main=SQUARE.format("")))
    composite = written(tmp_path, main=SQUARE.format("P = Prime(2**127 + 1)"))
    assert "main.py:2: the modulus" in refusal(*REPORT, composite)


def test_names_that_older_files_may_use_mean_nothing(tmp_path):
    names = "PRIME, SCHEME = 7, 'mine'\nassert list(product([1], [2]))"
    main = written(tmp_path, main="from itertools import product\n" + SQUARE.format(names))
    assert "fe_square" in output(*REPORT, main, "--prime", "2**127-1")


@pytest.mark.parametrize(
    "words",
    [
        ("report", "--prime", "7", "--formulas", "f.py", "--prime=11"),
        ("export", "--out", "a", "--target", "c", "--target", "avr"),
        ("key", "new", "dh", "a", "--curve", "b", "--curve", "c"),
    ],
)
def test_an_option_given_twice_is_refused(words):
    assert "is given twice" in refusal(*words)


def test_a_project_is_recorded_and_runs_again_from_the_record(tmp_path):
    source, out = tmp_path / "source", tmp_path / "out"
    source.mkdir()
    main = written(
        source,
        main=SQUARE.format("import random, lib.sizes\nassert lib.sizes.N == 3 and random.seed"),
        lib____init__="from . import field",
        lib__field="from kummergen import Prime, own_file\nP = Prime(int(own_file('p.txt').text))",
        lib__sizes="from three import N",
        three="N = 3",
        random="raise SystemExit",
        unused="raise SystemExit",
    )
    (source / "p.txt").write_text(str(2**61 - 1))
    output("export", "--formulas", main, "--target", "cortex-m0", "--out", out)
    (build,) = json.loads((out / "kummergen.json").read_text())["builds"]
    files = ["lib/__init__.py", "lib/field.py", "lib/sizes.py", "p.txt", "three.py"]
    assert list(build["options"]["companions"]) == files
    (source / "three.py").write_text("N = 3\n1 / 0")
    assert "three.py:2: Zero" in refusal("verify", "--dir", out, "--formulas", main)
    assert "checks passed" in output("verify", "--dir", out, "--trust-manifest")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("own_file('../secret')", "not a path under"),
        ("own_file('absent.h')", "cannot read"),
        ("mine = Scheme(7, ())", "name it SCHEME"),
        ("def SCHEME(options): pass", "must return a Scheme"),
        ("SCHEME = Scheme(2**89 - 1, ())", "but the scheme of"),
        ("SCHEME = Scheme(2**61 - 1, ())", "no entries"),
        ("SCHEME = Scheme(2**61 - 1, Part())", "tuple of Part"),
        ("SCHEME = lambda _: Scheme(2**61 - 1, (Part(('x',), (f,)),))", "none of the scheme's"),
        ("SCHEME = lambda _: Scheme(2**61 - 1, (Part((), (f,)),), summary='\"')", "summary"),
    ],
)
def test_mistaken_declarations(tmp_path, line, cause):
    main = written(tmp_path, main=SQUARE.format(line))
    assert cause in refusal(*REPORT, main, "--prime", "2**61-1")


def test_a_users_scheme_is_exported_measured_and_proved(poly1305, tmp_path):
    options, out = ("--formulas", poly1305, "--target", "cortex-m0"), tmp_path / "out"
    assert "kummer_mac" in output("bench", *options, "--profile", "small")
    output("export", *options, "--prefix", "poly", "--out", out)
    shutil.rmtree(poly1305.parent)
    assert "void poly_mac(" in (out / "poly.h").read_text()
    report = output("verify", "--dir", out, "--trust-manifest")
    assert "core_tag: agrees with the scheme" in report and "constant time, and within" in report


@pytest.mark.parametrize(
    ("file", "old", "new", "status", "cause"),
    [
        ("arithmetic.py", "0x0FFFFFFC", "0x0FFFFFFE", 1, "disagrees with the scheme's model"),
        ("arithmetic.py", "key[16:]", "key[40:]", 2, "arithmetic.py:16: "),
        ("model.py", "r[top]", "r[top + 9]", 2, "model.py:15: IndexError"),
        ("model.py", "(h, key),", "(h,),", 2, "does not fit core_tag"),
        ("poly1305.py", '"core_tag")', '"core_gat")', 2, "which is no entry"),
        ("poly1305.py", '"kummer.h", ', "", 2, "needs a kummer.h"),
        ("poly1305.py", '"kummer_mac.c"', '"model.py"', 2, "cannot name a file"),
    ],
)
def test_mistakes_in_a_users_scheme(poly1305, tmp_path, file, old, new, status, cause):
    path, out = poly1305.with_name(file), tmp_path / "out"
    path.write_text(path.read_text().replace(old, new))
    words = "export", "--formulas", poly1305, "--target", "cortex-m0", "--out", out
    assert cause in refusal(*words, status=status)
    assert not out.exists()


@formula
def multiple(k: Bytes[2], P: Mumford):
    base = genus2.wrap(genus2.project(P))

    def step(pair, bit):
        return swap(bit, *genus2.xdbladd(*swap(bit, *pair), base))

    low, high = ladder(k, (tuple(map(Fe.of, IDENTITY)), genus2.project(P)), step)
    above = genus2.xadd(high, genus2.project(P), genus2.wrap(low))
    twice, _ = genus2.double(P)
    return (
        genus2.recover(P, low, high),
        genus2.recover(P, high, above),
        genus2.add(twice, genus2.negate(genus2.recover(P, low, high)[0])),
        (genus2.wrap(genus2.xdbl(genus2.project(P))), genus2.wrap(genus2.project(twice))),
        (base, genus2.on_surface(low)),
    )


def test_the_librarys_formulas_agree_with_cantors_algorithm():
    G = Divisor.of(*GENERATOR)
    *points, (doubled, wanted), base = multiple.evaluate(PRIME, b"\x0b\x00", GENERATOR)
    eleven = sum([G] * 10, G)
    assert points == [(P.coordinates(), 0) for P in (eleven, eleven + G, G + G + -eleven)]
    assert doubled == wanted and base == (KUMMER_GENERATOR, 1)


def test_the_librarys_ladder_formulas_are_the_proved_ones_without_the_transform():
    kummer = Kummer(SURFACE, compact=False)

    @identity(of=genus2.xdbladd)
    def agree(P: genus2.Point, Q: genus2.Point, w: genus2.Wrapped):
        found = *genus2.xdbladd(P, Q, w), genus2.xdbl(P), genus2.xadd(P, Q, w)
        U, V = genus2.H(P), genus2.H(Q)
        return list(map(genus2.H, found)), [kummer.xdbl(U), kummer.xadd(U, V, w)] * 2

    (finding,) = check_identities([agree], SURFACE.prime, lambda graph: graph)
    assert finding.method == "proved: a polynomial identity"


@pytest.mark.parametrize(
    "name", ["xdbl", "xadd", "xdbladd", "on_surface", "project", "recover", "add", "double"]
)
def test_the_librarys_formulas_refuse_another_prime(name):
    with pytest.raises(InputError, match=r"for the prime 2\*\*127 - 1"):
        getattr(genus2, name).trace(2**255 - 19)


def test_the_manuals_ladder_compiles_for_the_prime_that_it_imports(tmp_path):
    main = written(tmp_path, main=manual_example("schemes"))
    assert "multiple" in output(*REPORT, main)
    assert "but PRIME in" in refusal(*REPORT, main, "--prime", "2**255 - 19")
