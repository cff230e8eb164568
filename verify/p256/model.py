"""ECDH and ECDSA by their definitions, on affine points. Slow, and not constant time."""

from __future__ import annotations

import hmac
from collections.abc import Iterator
from functools import cache
from itertools import count

P = 0xFFFFFFFF00000001000000000000000000000000FFFFFFFFFFFFFFFFFFFFFFFF
N = 115792089210356248762697446949407573529996955224135760342422259061068512044369
B = 41058363725152142129326129780047268409114441015993725554835256314039467401291
OK, BAD_KEY, BAD_SIGNATURE = 0, -1, -2

Point = tuple[int, int]
BASE: Point = (
    48439561293906451759052585252797914202762949526041747995844080717082404635286,
    36134250956749795798585127919587881956611106672985015071877198253568414405109,
)


def number(string: bytes) -> int:
    return int.from_bytes(string, "big")


def string(*numbers: int) -> bytes:
    return b"".join(each.to_bytes(32, "big") for each in numbers)


def pair(encoding: bytes) -> tuple[int, int]:
    return number(encoding[:32]), number(encoding[32:])


def is_scalar(k: int) -> bool:
    return 0 < k < N


def is_key(x: int, y: int) -> bool:
    return x < P and y < P and (y * y - x**3 + 3 * x - B) % P == 0


def plus(first: Point | None, second: Point | None) -> Point | None:
    """Adds by chords and tangents. None is the point at infinity."""
    if first is None or second is None:
        return first or second
    (x, y), (x2, y2) = first, second
    if x == x2 and (y + y2) % P == 0:
        return None
    rise, run = (3 * x * x - 3, 2 * y) if x == x2 else (y2 - y, x2 - x)
    slope = rise * pow(run, -1, P) % P
    x3 = (slope * slope - x - x2) % P
    return x3, (slope * (x - x3) - y) % P


@cache
def times(k: int, point: Point = BASE) -> Point | None:
    total = None
    for digit in f"{k:b}":
        total = plus(plus(total, total), point if digit == "1" else None)
    return total


def finite(point: Point | None) -> Point:
    assert point is not None
    return point


def multiple(k: int, point: Point = BASE) -> Point:
    """Returns [k]point, for a k that is no multiple of N."""
    return finite(times(k % N, point))


def lift(x: int, parity: int = 0) -> Point | None:
    root = pow(x**3 - 3 * x + B, (P + 1) // 4, P)
    y = root if root % 2 == parity else P - root
    return (x, y) if is_key(x, y) else None


def next_point(x: int) -> Point:
    """Returns the first point at or after this x."""
    return next(filter(None, map(lift, count(x))))


def secret_of(seed: int) -> int:
    return seed if is_scalar(seed) else seed ^ 1 << 255


def candidates(secret: bytes, reduced_digest: bytes) -> Iterator[bytes]:
    """Yields the candidates for the nonce, by section 3.2 of RFC 6979."""

    def mac(key: bytes, text: bytes) -> bytes:
        return hmac.digest(key, text, "sha256")

    key, v = bytes(32), b"\1" * 32
    for separator in (b"\0", b"\1"):
        key = mac(key, v + separator + secret + reduced_digest)
        v = mac(key, v)
    while True:
        v = mac(key, v)
        yield v
        key = mac(key, v + b"\0")
        v = mac(key, v)


def sign_with(nonce: int, digest: int, secret: int) -> tuple[int, int]:
    r = multiple(nonce)[0] % N
    return r, (digest + r * secret) * pow(nonce, -1, N) % N


def sign(digest: int, secret: int) -> tuple[int, int]:
    nonces = filter(is_scalar, map(number, candidates(string(secret), string(digest % N))))
    return next(filter(all, (sign_with(nonce, digest, secret) for nonce in nonces)))


def verify(r: int, s: int, digest: int, key: Point) -> int:
    if not is_key(*key):
        return BAD_KEY
    if not (is_scalar(r) and is_scalar(s)):
        return BAD_SIGNATURE
    R = plus(times(digest * pow(s, -1, N) % N), times(r * pow(s, -1, N) % N, key))
    return OK if R and R[0] % N == r else BAD_SIGNATURE


def to_der(r: int, s: int) -> bytes:
    numbers = (each.to_bytes(each.bit_length() // 8 + 1, "big") for each in (r, s))
    content = b"".join(bytes([2, len(each)]) + each for each in numbers)
    return bytes([0x30, len(content)]) + content


def from_der(der: bytes) -> tuple[int, int] | None:
    """Returns r and s, if they are from 1 to 2^256 - 1 and this is just how they are written."""
    end = 4 + number(der[3:4])
    r, s = number(der[4:end]), number(der[end + 2 :])
    return (r, s) if 0 < r < 2**256 and 0 < s < 2**256 and to_der(r, s) == der else None
