"""μKummer: key exchange and Schnorr signatures on a genus-2 Kummer surface."""

from pathlib import Path

from kummergen.language import Family, Setting

DEFAULT_CURVE = "gaudry-schost"
LADDER_SCALE = Setting("ladder_scale", default=1, low=1, high=255)  # see `Kummer`
SHARED_LADDER = Setting("shared_ladder", default=0, low=0, high=1)  # see `Kummer`
LEAN_ADDITION = Setting("lean_addition", default=0, low=0, high=1)  # see genus2/lean.py
# SHAKE128 takes long messages by an entry of its own. That pays where lanes are interleaved.
WHOLE_BLOCKS = Setting("whole_blocks", default=0, low=0, high=1, is_for_one_target=True)
FAMILY = Family(
    curve_folder=Path(__file__).parent / "curves",
    default_curve=DEFAULT_CURVE,
    settings=(LADDER_SCALE, SHARED_LADDER, LEAN_ADDITION, WHOLE_BLOCKS),
    has_chain=True,
    own_files=("keccak",),
    reserved_names=(
        *("dh_public", "dh_shared", "keypair", "secret_check", "shake128"),
        *("sign", "sign_init", "sign_update", "sign_commit", "sign_final", "wipe"),
        *("verify", "verify_init", "verify_update", "verify_final", "verify_ctx"),
    ),
)
