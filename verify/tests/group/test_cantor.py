"""The quick form of Cantor's addition, against the general one."""

from itertools import product

import pytest

from kummergen.verify.genus2.cantor import divisors_of


@pytest.mark.parametrize("f", [(3, 1, 4, 1, 5, 1), (1, 2, 0, 3, 0, 2)])
def test_the_usual_sum_is_cantors_on_a_whole_small_jacobian(f):
    divisor = divisors_of(7, f)
    points = [divisor.of(*x) for x in product(range(7), repeat=4)]
    points = [point for point in points if point.is_on_jacobian()]
    sums = {(P, Q): P.usual_sum(Q) for P, Q in product(points, repeat=2)}
    assert all(found in (None, P.any_sum(Q)) for (P, Q), found in sums.items())
    assert None in sums.values() and any(sums[P, P] for P in points)
    assert sum(found is not None for found in sums.values()) > len(sums) // 2
