"""Primes of every shape that the generator tells apart."""

from sympy import nextprime, prevprime

NAMED = {
    "mersenne-61": 2**61 - 1,
    "mersenne-89": 2**89 - 1,
    "mersenne-127": 2**127 - 1,
    "full-128": 2**128 - 34827,
    "friendly-127": 2**64 * (2**63 - 1035383) + 1,
    "poly1305": 2**130 - 5,
    "25519": 2**255 - 19,
    "secp256k1": 2**256 - 2**32 - 977,
    "p-256": 2**256 - 2**224 + 2**192 + 2**96 - 1,
    "general-64": 0xB7E151628AED2AE1,
    "barely-65": 2**64 + 13,
    "general-126": 0x243F6A8885A308D313198A2E037073EB,
}
SHAPES = ("near-power", "friendly", "general", "barely")


def random_prime(shape, bits, chance):
    if shape == "near-power":
        return int(prevprime(2**bits - chance.getrandbits(chance.randint(1, bits // 2))))
    if shape == "barely":
        return int(nextprime(2 ** (bits - 1) + chance.getrandbits(chance.randint(1, bits // 2))))
    if shape == "general":
        return int(prevprime(2 ** (bits - 1) + 2**20 + chance.getrandbits(bits - 2)))
    while True:
        zeros = chance.randint(bits // 4, bits - 20)
        head = 2 ** (bits - zeros) - 1 - chance.getrandbits(chance.randint(12, bits - zeros - 2))
        candidate = (head << zeros) + chance.choice((1, -1))
        if prevprime(candidate + 1) == candidate:
            return candidate
