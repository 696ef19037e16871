"""Where Gradus answers otherwise than PyTorch on purpose, and why."""
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from cases import Case


@dataclass(frozen=True)
class Difference:
    """One element of a "value" or a "gradient"; or an "error" on one side only; or results of another "form"."""
    case: Case
    part: str
    ours: float = math.nan
    theirs: float = math.nan
    our_error: str = ""
    their_error: str = ""

    @property
    def arguments(self) -> list[float]:
        """Every element of every input."""
        return [value for x in self.case.inputs for value in x.flatten().tolist()]

    @property
    def is_finite(self) -> bool:
        return all(map(math.isfinite, self.arguments))

    @property
    def limits(self) -> torch.finfo:
        return torch.finfo(self.case.inputs[0].dtype)

    def is_within(self, error: float) -> bool:
        return abs(self.ours - self.theirs) <= error * max(abs(self.ours), 1)

    def is_in(self, part: str, ops: str) -> bool:
        return self.part == part and self.case.op in ops.split()

    def __str__(self) -> str:
        case = self.case
        shapes = [list(x.shape) for x in case.inputs]
        inputs = self.arguments if len(self.arguments) <= 4 else shapes
        sides = (self.ours, self.theirs) if self.part in ("value", "gradient") else (self.our_error, self.their_error)
        return (f"{case.op} {self.part}, {case.kind} {case.inputs[0].dtype} {inputs} {list(case.integers)}: "
                f"Gradus {sides[0]!r}, PyTorch {sides[1]!r}")


def is_pole_or_infinite(x: float) -> bool:
    return math.isinf(x) or (x <= 0 and x.is_integer())


def squares_are_out_of_range(d: Difference) -> bool:
    return not d.limits.tiny <= sum(x * x for x in d.arguments) <= d.limits.max


DELIBERATE: dict[str, Callable[[Difference], bool]] = {
    # The conventions of docs/numerics.md.
    "In the chain rule an exact zero wins, even against infinity or NaN.":
        lambda d: d.part == "gradient" and d.case.kind in ("extreme", "singular")
        and d.ours == 0 and math.isnan(d.theirs),
    "pow(0, p) has slope 0 by p.":
        lambda d: d.is_in("gradient", "pow") and d.arguments[0] == 0 and d.ours == 0,
    "A slope beyond the dtype's range is infinite, even if its upstream would have brought it back.":
        lambda d: d.is_in("gradient", "log log2 div") and math.isinf(d.ours) and abs(d.theirs) >= d.limits.max / 4,
    "prod's gradient is the product of the others, with no division, so infinity and NaN do not spread.":
        lambda d: d.is_in("gradient", "prod") and not math.isnan(d.ours) and not math.isfinite(d.theirs),
    "logaddexp of equal infinities is a tie, and splits the gradient.":
        lambda d: d.is_in("gradient", "logaddexp") and math.isinf(d.arguments[0]) and len(set(d.arguments)) == 1,
    "When max or min returns a NaN, the gradient goes to that NaN.":
        lambda d: d.is_in("gradient", "max min") and any(map(math.isnan, d.arguments)),
    "stddev squares in its own dtype, like norm, so it overflows beyond 1e19 in f32.":
        lambda d: d.case.op == "stddev" and max(d.arguments) > math.sqrt(d.limits.max) and math.isfinite(d.theirs),
    "A row of -inf has probabilities of 0, and so have finite logits beside +inf.":
        lambda d: d.case.op in ("softmax", "log_softmax") and math.isinf(max(d.arguments)) and math.isnan(d.theirs),
    "clamp's gradient goes to the operand that it returns, even between equal bounds; with NaN, to none.":
        lambda d: d.is_in("gradient", "clamp") and d.case.kind == "extreme"
        and (d.arguments[1] == d.arguments[2] or any(map(math.isnan, d.arguments))),
    "At a pole polygamma is infinite if both sides agree and NaN if not, and it is 0 at +inf.":
        lambda d: d.case.op in ("digamma", "polygamma") and d.case.kind == "extreme"
        and is_pole_or_infinite(d.arguments[0]),
    "The variance of infinities, and the sign of a NaN determinant, are NaN throughout.":
        lambda d: d.case.op in ("var", "slogdet") and not d.is_finite and math.isnan(d.ours),
    "A singular matrix or a negative determinant is an error, and not infinity or NaN.":
        lambda d: d.is_in("error", "logdet slogdet solve_triangular")
        and ("singular" in d.our_error or "negative determinant" in d.our_error),
    "det's gradient is the matrix of cofactors, which needs no inverse.":
        lambda d: d.is_in("gradient", "det") and (d.case.kind == "singular" or not d.is_finite),
    "pad takes an empty batch of any rank.":
        lambda d: d.is_in("error", "pad") and d.case.kind == "empty" and not d.our_error,

    # Here PyTorch is the less accurate one, or is wrong.
    "PyTorch's trigamma has nine digits, and its higher orders cancel between the poles.":
        lambda d: d.case.op in ("digamma", "polygamma") and d.is_within(max(1e-9, 256 * d.limits.eps)),
    "PyTorch's slope of expm1 is the result plus 1, which cancels.":
        lambda d: d.is_in("gradient", "expm1") and d.is_within(d.limits.eps),
    "PyTorch's gradient of logsumexp subtracts the rounded result from large inputs.":
        lambda d: d.is_in("gradient", "logsumexp") and d.is_within(d.limits.eps * max(d.arguments)),
    "PyTorch's slope of atan2 squares its arguments, which overflows and underflows.":
        lambda d: d.is_in("gradient", "atan2") and d.is_finite and squares_are_out_of_range(d),
    "PyTorch's gradient of trace runs on past the diagonal of a tall matrix.":
        lambda d: d.is_in("gradient", "trace") and d.ours == 0 and len(d.case.inputs[0]) > d.case.inputs[0].shape[1],
    "PyTorch's backward of clamp fails when the bounds have different shapes.":
        lambda d: d.is_in("error", "clamp") and "broadcast shape" in d.their_error,
}


def reason_for(difference: Difference) -> str | None:
    return next((reason for reason, applies in DELIBERATE.items() if applies(difference)), None)
