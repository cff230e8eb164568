"""The formula language on Python's integers. It shares no code with the generator."""

from sympy import sqrt_mod


class Bit:
    def __init__(self, value):
        self.value = int(value != 0)

    def __and__(self, other):
        return Bit(self.value & other.value)

    def __or__(self, other):
        return Bit(self.value | other.value)

    def __xor__(self, other):
        return Bit(self.value ^ other.value)

    def __invert__(self):
        return Bit(not self.value)

    def wire(self):
        return bytes([self.value])


def select(bit, a, b):
    return a if bit.value else b


def swap(bit, a, b):
    return (b, a) if bit.value else (a, b)


def hadamard(x, y, z, t):
    return x + y + z + t, x + y - z - t, x - y + z - t, x - y - z + t


def repeat(count, state, step):
    for _ in range(count):
        state = step(state)
    return state


def ladder(scalar, state, step, *, high, low):
    for position in range(high, low - 1, -1):
        state = step(state, scalar.bit(position))
    return state


def formula(function=None, **_):
    return function or formula


def language(prime):
    """The names that a formula file imports."""
    length = (prime.bit_length() + 7) // 8

    def operator(function):
        return lambda a, b: Fe(function(a.value, getattr(b, "value", b)))

    class Fe:
        def __init__(self, value):
            self.value = value % prime

        __add__ = __radd__ = operator(lambda a, b: a + b)
        __mul__ = __rmul__ = operator(lambda a, b: a * b)
        __sub__ = operator(lambda a, b: a - b)
        __rsub__ = operator(lambda a, b: b - a)
        __truediv__ = operator(lambda a, b: a * pow(b, prime - 2, prime))
        __rtruediv__ = operator(lambda a, b: b * pow(a, prime - 2, prime))
        __pow__ = operator(lambda a, b: pow(a, b, prime))

        def __neg__(self):
            return Fe(-self.value)

        def is_zero(self):
            return Bit(self.value == 0)

        def low_bit(self):
            return Bit(self.value & 1)

        def to_bytes(self):
            return Bytes(self.wire())

        def wire(self):
            return self.value.to_bytes(length, "little")

    class Bytes:
        def __init__(self, content):
            self.content, self.value = content, int.from_bytes(content, "little")

        def __class_getitem__(cls, _):
            return cls

        def __getitem__(self, part):
            return Bytes(self.content[part])

        def __add__(self, other):
            return Bytes(self.content + other.content)

        def bit(self, position):
            return Bit(self.value >> position & 1)

        def with_bit(self, position, bit):
            value = self.value & ~(1 << position) | bit.value << position
            return Bytes(value.to_bytes(len(self.content), "little"))

        def is_zero(self):
            return Bit(self.value == 0)

        def to_fe(self):
            return Fe(self.value)

        def wire(self):
            return self.content

    def sqrt(x):
        root = sqrt_mod(x.value, prime)
        return Fe(0 if root is None else -root if root % 2 else root), Bit(root is not None)

    names = (Fe, Bit, Bytes, formula, hadamard, ladder, repeat, select, sqrt, swap)
    return {thing.__name__: thing for thing in names}
