"""The parts of the C layer that schemes share, from runtime/common.

A scheme supplies `kummer.h` and `kummer_internal.h`, which include the headers there.
"""

from kummergen.formulas.hashes.keccak import keccak_absorb, keccak_permute
from kummergen.language import (
    LENGTH,
    PINNED_DH,
    PINNED_VERIFY,
    Context,
    Feature,
    Function,
    Input,
    Output,
    Part,
    c_layer,
)

BYTES = Part(
    functions=(
        Function("wipe", (Output("buffer"), LENGTH)),
        Function("compare", (Input("a"), Input("b"), LENGTH)),
    ),
    sources=c_layer("common", "kummer_bytes.c"),
)

_SPONGE, _IN, _OUT = Context("shake128_ctx"), (Input("in"), LENGTH), (Output("out"), LENGTH)
PERMUTE = (keccak_permute.name,)
_ABSORBED = "shake128_init", "shake128_absorb"

SHAKE128 = Part(
    needs=("hash",),
    entries=(keccak_permute,),
    functions=(
        Function("shake128", (*_OUT, *_IN), PERMUTE),
        Function("shake128_init", (_SPONGE,)),
        Function("shake128_absorb", (_SPONGE, *_IN), after=_ABSORBED),
        Function(
            "shake128_squeeze", (_SPONGE, *_OUT), PERMUTE, after=(*_ABSORBED, "shake128_squeeze")
        ),
    ),
    sources=c_layer("common", "kummer_shake.c"),
)
# For a scheme that also has the switch `whole_blocks`, which makes SHAKE128's C call it.
SHAKE128_BLOCKS = Part(needs=("hash",), entries=(keccak_absorb,))


def pinned_features(hashing: str, has_key: bool, has_peer: bool) -> tuple[Feature, Feature]:
    """Returns the features of pinned keys. Verification implies the feature `hashing`."""
    no_key = None if has_key else f"the feature {PINNED_VERIFY} needs --pin-key FILE"
    no_peer = None if has_peer else f"the feature {PINNED_DH} needs --pin-peer FILE"
    return Feature(PINNED_VERIFY, (hashing,), obstacle=no_key), Feature(PINNED_DH, obstacle=no_peer)
