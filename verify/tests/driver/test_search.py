"""The prover guards what `tune` keeps."""

from kummergen.base.documents import Source
from kummergen.driver.request import Request
from kummergen.driver.search import Search
from kummergen.targets.cortex_m0.mersenne.hadamard import _Plain

FORMULAS = """
from kummergen.language import Fe, formula, hadamard

@formula
def transformed(x: Fe, y: Fe, z: Fe, t: Fe) -> tuple[Fe, Fe, Fe, Fe]:
    return hadamard(x, y, z, t)
"""
QUICKER = {"fe_hadamard.registers": 1}


def searched():
    formulas = Source("f.py", FORMULAS)
    search = Search(Request("cortex-m0", formulas=formulas, prime=2**127 - 1, companions=()), 0)
    trusted = set(search.trusted)
    search.consider(QUICKER)
    return search, search.trusted - trusted


def test_a_quicker_kernel_is_proved_and_kept():
    search, proved = searched()
    assert search.best == QUICKER and len(proved) == 1 and not search.unguarded


def test_a_quicker_kernel_that_is_wrong_is_left_out(monkeypatch):
    right = _Plain.fold

    def wrong_if_tuned(self, words, above):
        first, second, *rest = right(self, words, above)
        return [second, first, *rest] if self.choices.saved else [first, second, *rest]

    monkeypatch.setattr(_Plain, "fold", wrong_if_tuned)
    search, proved = searched()
    assert not search.best and not proved and "fe_hadamard" in search.refuted[0]
