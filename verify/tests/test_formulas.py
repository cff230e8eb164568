"""The library's graphs, run on integers against the vectors."""

import hashlib
import json
from functools import cache
from pathlib import Path

import pytest

from kummergen.formulas.curve import load_curve
from kummergen.formulas.library import library
from kummergen.ir.evaluate import evaluate
from kummergen.profile import load_profile

VECTORS = Path(__file__).parent / "vectors"
PROTOCOL = json.loads((VECTORS / "protocol.json").read_text())
SURFACES = json.loads((VECTORS / "surfaces.json").read_text())
profiles = pytest.mark.parametrize("profile", ["small", "fast"])


@cache
def entries(profile, name="gaudry-schost"):
    curve = load_curve(name)
    features = ("dh", "sign", "verify") if curve.can_sign else ("dh",)
    graphs = library(curve, load_profile("avr", profile), features).entries
    return {graph.name.removeprefix("core_"): graph for graph in graphs}


def call(graph, *args):
    """The first result in hex, or None if the graph refuses."""
    result, *ok = evaluate(graph, *(int.from_bytes(bytes.fromhex(x), "little") for x in args))
    return result.to_bytes(graph.outputs[0].kind.length, "little").hex() if all(ok) else None


@profiles
def test_key_exchange(profile):
    core = entries(profile)
    for case in PROTOCOL["dh"]:
        assert call(core["dh_public"], case["secret"]) == case["public"], case["case"]
        assert call(core["dh_shared"], case["secret"], case["peer"]) == case["shared"], case["case"]


@profiles
@pytest.mark.parametrize("name", SURFACES)
def test_key_exchange_on_named_curves(profile, name):
    core, case = entries(profile, name), SURFACES[name]["dh"][profile == "fast"]
    assert call(core["dh_public"], case["secret"]) == case["public"]
    assert call(core["dh_shared"], case["secret"], case["peer"]) == case["shared"]
    for small in SURFACES[name]["must_refuse"]:
        assert call(core["dh_shared"], case["secret"], small["peer"]) is None


def shake(text, length=64):
    return hashlib.shake_128(bytes.fromhex(text)).hexdigest(length)


@profiles
def test_signing(profile):
    core = entries(profile)
    for case in PROTOCOL["sign"][:3]:
        expanded = shake(case["seed"])
        d = call(core["key_scalar"], expanded[64:])
        assert call(core["base"], d) == case["public"]
        r = call(core["nonce"], shake(expanded[:64] + case["message"]))
        h = shake(call(core["base"], r) + case["public"] + case["message"], 16)
        assert call(core["response"], r, h, d) + h == case["signature"]


@profiles
def test_verifying(profile):
    for case in PROTOCOL["verify"]:
        s, h = case["signature"][:64], case["signature"][64:]
        T = call(entries(profile)["commitment"], s, h, case["public"])
        is_valid = T is not None and shake(T + case["public"] + case["message"], 16) == h
        assert is_valid == case["valid"], case["case"]
