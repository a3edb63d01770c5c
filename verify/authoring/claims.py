"""Claims: a statement with an id, one sentence, its source, its origin and the verdict expected."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from ..kernel.certificates import check_claim_id
from ..kernel.errors import Malformed
from ..kernel.language.iterators import replay_fields
from ..kernel.language.nodes import Node
from ..kernel.statements.statement import Statement
from .making import note

if TYPE_CHECKING:
    from ..figures import Figure
    from ..kernel.exhaustive.models import Model
    from ..search.prover.prover import Prover

Expected: TypeAlias = Literal["proved", "refuted", "computed", "tested", "cited"]
Verdict: TypeAlias = Literal["proved", "refuted", "computed", "tested", "cited", "unknown", "error"]
Origin: TypeAlias = Literal["printed", "reconstructed", "ours"]
Kind: TypeAlias = Literal["finding", "reading", "answer", "variant"]
Hints: TypeAlias = Callable[["Prover"], None]


@dataclass(frozen=True)
class Outcome:
    """How a statement came out. `detail` is the replay of a witness, or why there is no answer and what to try."""

    verdict: Verdict
    scope: str
    checked_by: tuple[str, ...] = ()
    detail: str = ""
    witness: Mapping[str, Any] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # further keys for the claim's JSON
    remarks: tuple[str, ...] = ()  # warnings that leave the verdict as it is


class Procedure(ABC):
    """A statement that has no certificate, and is settled by running it afresh each time."""

    @abstractmethod
    def settle(self, quick: bool) -> Outcome:
        """`quick` leaves out second opinions that the verdict does not rest on."""

    @abstractmethod
    def describe(self) -> list[str]:
        """The statement in words."""


@dataclass(frozen=True)
class Tested(Procedure):
    """Holds on the listed cases only. `failure` runs them, and describes the first that fails, if one does.

    A failure here is not replayed by the kernel, so it is an error, never a refutation.
    """

    __test__ = False  # not a pytest class
    scope: str
    failure: Callable[[], str | None]
    checked_by: Sequence[str] = ("python",)

    def settle(self, quick: bool) -> Outcome:
        failure = self.failure()
        return Outcome("error" if failure else "tested", self.scope, tuple(self.checked_by), failure or "")

    def describe(self) -> list[str]:
        return [f"Tested on: {self.scope}."]


@dataclass(frozen=True)
class Computed(Procedure):
    """Holds on every case of a finite scope. Each named method enumerates it, and all must give `result`."""

    scope: str
    result: object
    methods: Mapping[str, Callable[[], object]]

    def __post_init__(self) -> None:
        if len(self.methods) < 2:
            raise Malformed("a computed claim needs two methods; with one, it is tested")

    def settle(self, quick: bool) -> Outcome:
        for name, method in self.methods.items():
            if (found := method()) != self.result:
                return Outcome("error", self.scope, (name,), f"{name} gives {found}, and the claim is {self.result}")
        return Outcome("computed", self.scope, tuple(self.methods))

    def describe(self) -> list[str]:
        return [f"Computed by {' and '.join(self.methods)} on: {self.scope}.", f"Result: {self.result}."]


@dataclass(frozen=True)
class Cited(Procedure):
    """Rests on the literature or on an argument on paper. The claim's `assumes` lists the parts checked here."""

    argument: str

    def settle(self, quick: bool) -> Outcome:
        return Outcome("cited", self.argument)

    def describe(self) -> list[str]:
        return [f"Not checked here: {self.argument}."]


@dataclass(frozen=True)
class Claim:
    """`build` makes the statement. Its parameters, which all have defaults, are what `--set` can change."""

    id: str
    build: Callable[..., Statement | Procedure]
    sentence: str
    source: str = ""
    origin: Origin = "ours"
    expected: Expected = "proved"
    assumes: Sequence[str] = ()
    hints: Hints | None = None
    opinions: Mapping[str, Callable[[], str | None]] = field(default_factory=dict)
    reuses: str | Sequence[str] | None = None
    figures: Sequence[Callable[[], Figure]] = ()
    kind: Kind | None = None
    repaired_by: Sequence[str] = ()
    title: str = ""
    caveat: str = ""
    tokens: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_claim_id(self.id)
        replay_fields(self, "assumes", "reuses", "figures", "repaired_by", "tokens")
        for name, value, allowed in (("origin", self.origin, Origin), ("expected", self.expected, Expected)):
            if value not in get_args(allowed):
                raise Malformed(f"{name} must be one of {', '.join(get_args(allowed))}, not {value!r}")
        if self.kind not in (None, *get_args(Kind)):
            raise Malformed(f"kind must be one of {', '.join(get_args(Kind))}, not {self.kind!r}")
        if not isinstance(self.title, str) or not isinstance(self.caveat, str):
            raise Malformed("a title and a caveat must be text")
        if not isinstance(self.tokens, Sequence) or not all(isinstance(name, str) for name in self.tokens):
            raise Malformed("tokens must be a list of names, or a string with a letter for each token")
        if isinstance(self.repaired_by, str) or not isinstance(self.repaired_by, Iterable):
            raise Malformed("repaired_by must be a list of claim ids")
        object.__setattr__(self, "repaired_by", tuple(self.repaired_by))
        for repair in self.repaired_by:
            check_claim_id(repair)
        if isinstance(self.assumes, str):
            raise Malformed("assumes must be a list of claim ids")
        if not isinstance(self.figures, Sequence) or not all(map(callable, self.figures)):
            raise Malformed("figures must be a list of functions")
        check_defaults(self.build, self.id)
        note(self)


@dataclass(frozen=True)
class Construction:
    """A network with a name, for `verify show` and `verify export`. `build` takes settings as a claim's does."""

    name: str
    build: Callable[..., Node | Model]
    sentence: str
    spec: str | None = None
    max_len: int | None = None

    def __post_init__(self) -> None:
        check_defaults(self.build, self.name)
        note(self)

    def __call__(self, *args: Any, **settings: Any) -> Any:
        return self.build(*args, **settings)


def check_defaults(build: Callable[..., object], name: str) -> None:
    for parameter in inspect.signature(build).parameters.values():
        if parameter.default is parameter.empty and parameter.kind not in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            raise Malformed(
                f"the parameter {parameter.name} of {name} has no value: give it a default, "
                f'or for every size, write {parameter.name} = Size("{parameter.name}") outside the function'
            )


def sentence_of(function: Callable[..., object]) -> str:
    return " ".join((inspect.getdoc(function) or "").split())


def claim(
    id: str,
    *,
    source: str = "",
    origin: Origin = "ours",
    expected: Expected = "proved",
    assumes: Sequence[str] = (),
    hints: Hints | None = None,
    opinions: Mapping[str, Callable[[], str | None]] | None = None,
    reuses: str | Sequence[str] | None = None,
    figures: Sequence[Callable[[], Figure]] = (),
    kind: Kind | None = None,
    repaired_by: Sequence[str] = (),
    title: str = "",
    caveat: str = "",
    tokens: Sequence[str] = (),
) -> Callable[[Callable[..., Statement | Procedure]], Claim]:
    """Decorates a function that returns a statement. Its docstring is the claim in a sentence.

    `hints` guides the search for a proof and is never trusted. Each of the `opinions` is an independent check, by
    the name of its checker, that describes a disagreement or returns None. `reuses` names the claims whose lemmas
    the search may take over; they are checked again, so this claim does not rest on those. Each of the
    `figures` gives a picture for the HTML report, and its docstring is the caption.

    `title` is the claim in a few words, for listings. If a claim has one and is expected to be refuted, the title is
    what is claimed and the docstring is what was found. `kind` says what such a refutation means for the source, and
    `repaired_by` lists the claims that hold in its place. A `caveat` is added to the scope. `tokens` names the
    tokens of the input, from 0, for counterexamples.
    """
    if callable(id):
        raise Malformed('a claim needs an id: write @claim("mine/name")')
    check_claim_id(id)
    return lambda build: Claim(
        id,
        build,
        sentence_of(build),
        source,
        origin,
        expected,
        assumes,
        hints,
        opinions or {},
        reuses,
        figures,
        kind,
        repaired_by,
        title,
        caveat,
        tokens,
    )


def construction(
    name: str, *, spec: str | None = None, max_len: int | None = None
) -> Callable[[Callable[..., Node | Model]], Construction]:
    """Decorates a function that returns a network, or a model, which has names for its tokens too.

    An exported transformer takes words of up to `max_len` tokens, and `spec` is what `verify model` checks it against.
    In the spec, the name of an unknown stands for the value that the export gives it, as in `f[x[0]][x[1]]`.
    """
    if callable(name):
        raise Malformed('a construction needs a name: write @construction("name")')
    check_claim_id(name)
    return lambda build: Construction(name, build, sentence_of(build), spec, max_len)
