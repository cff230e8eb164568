"""Features that several schemes list. Each is declared once, with all that is checked of it.

To add one, write its parts in `gen/formulas/shared`, its C in `runtime/common`, and a
`SharedFeature` here. A scheme then names it in `with_shared`, and includes its two headers.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from kummergen.language import Blinds, Case, Feature, Invocation, Model, Part, Profile, Scheme
from kummergen.language.model import Specification
from kummergen.language.scheme import AsWritten, Claims, Finding, Transform


@dataclass(frozen=True)
class SharedFeature:
    feature: Feature
    parts: Callable[[Profile], Sequence[Part]]
    model: Model  # it answers for the entries and functions of those parts
    claims: tuple[Claims, ...] = ()  # checked if the feature is chosen


def with_shared(scheme: Scheme, profile: Profile, *shared: SharedFeature) -> Scheme:
    """The scheme with these features too. Its own model and claims never see their entries."""
    assert scheme.model is not None
    names = [each.feature.name for each in shared]
    added = [(part, each.model) for each in shared for part in each.parts(profile)]
    owners = {entry.name: model for part, model in added for entry in part.entries}
    return replace(
        scheme,
        parts=(*scheme.parts, *(part for part, _ in added)),
        features=(*scheme.features, *(each.feature for each in shared)),
        model=JoinedModel(scheme.model, [each.model for each in shared], owners),
        claims=(
            *(_own(names, claims) for claims in scheme.claims),
            *(partial(_if_chosen, n, c) for n, each in zip(names, shared) for c in each.claims),
        ),
    )


def _own(names: Sequence[str], claims: Claims) -> Claims:
    own = partial(_without, names, claims)
    return AsWritten(own) if isinstance(claims, AsWritten) else own


def _without(
    names: Sequence[str], claims: Claims, built: Scheme, transform: Transform
) -> Iterable[Finding]:
    own = tuple(name for name in built.chosen if name not in names)
    return claims(built if own == built.chosen else replace(built, chosen=own), transform)


def _if_chosen(name: str, claims: Claims, built: Scheme, transform: Transform) -> Iterable[Finding]:
    return claims(built, transform) if name in built.chosen else ()


class JoinedModel(Model):
    """A scheme's own model, and those of its shared features. `owners` is by entry."""

    def __init__(self, own: Model, others: Sequence[Model], owners: Mapping[str, Model]) -> None:
        self.own, self.models, self.owners = own, (own, *others), owners
        self.hash_block = own.hash_block

    def cases(self, entry: str) -> Iterable[Case]:
        return self.owners.get(entry, self.own).cases(entry)

    def blinds(self, entry: str) -> Blinds | None:
        return self.owners.get(entry, self.own).blinds(entry)

    def specifications(self) -> Mapping[str, Specification]:
        return {name: each for m in self.models for name, each in m.specifications().items()}

    def invocations(self, functions: Collection[str]) -> Iterator[Invocation]:
        return (call for model in self.models for call in model.invocations(functions))

    def walks(self, functions: Collection[str]) -> Iterator[Sequence[Invocation]]:
        return (walk for model in self.models for walk in model.walks(functions))

    def hashing(self, length: int, functions: Collection[str]) -> Invocation | None:
        return self.own.hashing(length, functions)

    def bulk_calls(self, length: int, functions: Collection[str]) -> Iterator[Invocation]:
        return (call for model in self.models for call in model.bulk_calls(length, functions))
