"""The portable C layer, under a build's prefix and with its features."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from kummergen.build import FEATURES, Build

RUNTIME = Path(__file__).parent.parent / "runtime"
# Each file, and the features that need it.
SOURCES = {
    "kummer.h": FEATURES,
    "kummer_internal.h": FEATURES,
    "kummer_bytes.c": FEATURES,
    "kummer_dh.c": ("dh",),
    "kummer_shake.c": ("sign", "verify"),
    "kummer_sign.c": ("sign",),
    "kummer_verify.c": ("verify",),
}
# Each public function's feature, and the generated entries that it calls for a short message.
_HASH, _PUBLIC_KEY = "keccak_permute", ("core_key_scalar", "core_base")
CALLS = {
    "dh_public": ("dh", ("core_dh_public",)),
    "dh_shared": ("dh", ("core_dh_shared",)),
    "keypair": ("sign", (_HASH, *_PUBLIC_KEY)),
    "secret_check": ("sign", _PUBLIC_KEY),
    "sign": ("sign", (_HASH, "core_nonce", "core_base", _HASH, "core_key_scalar", "core_response")),
    "verify": ("verify", ("core_commitment", _HASH)),
}


def flat_files(build: Build) -> dict[str, str]:
    """All that a compiler needs, by file name."""
    return {**runtime_files(build.request.prefix, build.features), **build.files}


def runtime_files(prefix: str, features: Collection[str]) -> dict[str, str]:
    """None at all without features, as for a user's formulas."""
    files = {}
    for name, users in SOURCES.items():
        if any(feature in features for feature in users):
            text = (RUNTIME / name).read_text(encoding="utf-8")
            for absent in (feature for feature in FEATURES if feature not in features):
                switch = f"#define KUMMER_HAS_{absent.upper()}"
                text = text.replace(f"{switch} 1", f"{switch} 0")
            files[_renamed(name, prefix)] = _renamed(text, prefix)
    return files


def _renamed(text: str, prefix: str) -> str:
    names = {"kummer": prefix, "KUMMER": prefix.upper()}
    return re.sub(r"(?:\b|(?<=-D))(kummer|KUMMER)(?=_|\.h)", lambda found: names[found[1]], text)
