"""One machine's decision for one point, split by the summands of its kernel.

Without its bias, the decision is Σᵢ βᵢ·k(xᵢ, x), over the support vectors xᵢ and their
coefficients βᵢ. That is linear in k, so each summand of k gives a term of its own.

A linear summand can be split further. It is φ(xᵢ)·φ(x), so its term is w·φ(x), where
w = Σᵢ βᵢ·φ(xᵢ). Each coordinate j then adds wⱼ·φⱼ(x), which goes to the column that it comes from.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import toolz

from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.linear import is_linear, linear_map
from fsvm.kernels.family import is_member_of
from fsvm.kernels.kernel import Kernel, Offset, On, Prefixed, Scale, Sum
from fsvm.kernels.strings import spectrum
from fsvm.kernels.transforms import Normalized
from fsvm.kernels.vector import dot
from fsvm.points.forms import Points
from fsvm.points.naming import own_name
from fsvm.points.table import Key
from fsvm.svm.expansion import Expansion
from fsvm.svm.machine import Machine


class _Term(NamedTuple):
    """One amount of a decision. If it is a column's, `column_of` is the summand that was split."""

    name: Key
    amount: float
    column_of: Kernel | None = None


def terms_of(machine: Machine, point: Points) -> dict[Key, float]:
    """Named amounts that add up to the decision without its bias."""
    if not len(machine.coefficients):
        return {}
    terms = []
    for summand in summands(machine.kernel):
        terms.extend(_terms_of_summand(summand, machine, point))
    return _totals_by_name(terms)


def summands(kernel: Kernel) -> list[Kernel | float]:
    """Kernels and constants that add up to this one. A named part stays whole.

    So `2 * (k + l)` gives `2 * k` and `2 * l`, and `(k + l).on(f)` gives `k.on(f)` and `l.on(f)`.
    A named part, from `kernel.named(name)`, is a `Prefixed`.
    """
    match kernel:
        case Sum(parts):
            return list(toolz.mapcat(summands, parts))
        case Offset(inner, offset):
            return [*summands(inner), offset]
        case Scale(scale, inner):
            return [scale * each for each in summands(inner)]
        case On(inner):
            return [
                replace(kernel, kernel=each) if isinstance(each, Kernel) else each
                for each in summands(inner)
            ]
    return [kernel]


def _terms_of_summand(summand: Kernel | float, machine: Machine, point: Points) -> list[_Term]:
    """The summand's share of the decision: a term for each column if it can be split, else one."""
    if not isinstance(summand, Kernel):
        return [_Term("constant", summand * float(machine.coefficients.sum()))]
    if is_linear(summand) and not _stays_whole(summand):
        return list(_terms_by_column(summand, machine, point))
    expansion = Expansion.single(summand, machine.support_vectors, machine.coefficients)
    core = _core(summand)
    name = core.name if isinstance(core, Prefixed) else repr(summand)
    return [_Term(name, float(expansion(point).item()))]


def _core(summand: Kernel) -> Kernel:
    """The kernel without its outer factors and features: `k`, for `2 * k.on(feature)`."""
    return _core(summand.kernel) if isinstance(summand, Scale | On) else summand


def _stays_whole(summand: Kernel) -> bool:
    """Whether the summand is shown as one term, even if it is linear.

    A user who names a part wants to see that name. The coordinates of `spectrum` are substrings
    and not columns. A `normalized` expression is not opened, unless it is just the cosine.
    """
    core = _core(summand)
    if isinstance(core, Normalized):
        return core.kernel != dot
    return isinstance(core, Prefixed) or is_member_of(core, spectrum)


def _terms_by_column(summand: Kernel, machine: Machine, point: Points) -> Iterator[_Term]:
    """wⱼ·φⱼ(x), for each column in which the point has a value."""
    phi = linear_map(summand, machine.support_vectors)
    w = phi.images.matrix.T @ machine.coefficients
    image = dense(phi.encode(point).matrix)[0]
    amounts = (w * image).tolist()
    for name, coordinate in phi.sources(point, own_name):
        # A column that no support vector uses may have no coordinate in φ, and adds nothing.
        amount = 0.0 if coordinate is None else amounts[coordinate]
        yield _Term(name, amount, column_of=summand)


def _totals_by_name(terms: list[_Term]) -> dict[Key, float]:
    """The sum of the amounts that have each name.

    A column's name may occur in several summands, as one word does in two texts. Those stay apart,
    as "name in summand".
    """
    distinct = {(term.name, term.column_of) for term in terms}
    uses = Counter(name for name, _ in distinct)
    totals: dict[Key, float] = {}
    for term in terms:
        is_ambiguous = term.column_of is not None and uses[term.name] > 1
        key = f"{term.name} in {term.column_of}" if is_ambiguous else term.name
        totals[key] = totals.get(key, 0.0) + term.amount
    return totals
