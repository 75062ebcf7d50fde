"""Turns a pool's account into causes, and says which of its flights show each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import isclose
from typing import Any, NamedTuple

import numpy as np

from lander_cli.analysis.causes.account import Account
from lander_cli.analysis.causes.cause import UNEXPLAINED, Cause, Witness, rounded
from lander_cli.analysis.causes.craft_law import INTEGRATORS
from lander_cli.analysis.causes.law import Parameter, input_of
from lander_cli.analysis.causes.noisy import old_offset
from lander_cli.analysis.causes.pool import Pool, PooledSide
from lander_cli.analysis.causes.sample import Sample
from lander_cli.analysis.causes.search import Amounts, Change, Problem, standard_errors
from lander_cli.analysis.causes.where import locate
from lander_cli.numerics.jit import Floats

_FORMS = {
    "turns_first": "the order of turning and thrusting changed",
    "drags_last": "the order of drag and the other forces changed",
    "drags_each_axis": "drag now goes by another measure of speed",
    "burns_first": "the order of burning and thrusting changed",
}
_CLEAR = 0.15  # among noisy steps, a condition that makes more mistakes may be chance
_ROUGH = 0.015  # about how well an old value is known, if it is measured from noisy steps
_SLACK = 4.0  # a step that took no part in a fit may be this many bounds from it


class Shown(NamedTuple):
    cause: Cause
    flights: Any  # whether each flight of the pool shows it
    own: Callable[[int], Cause] | None = None  # its values in one flight, if flights differ in them


class Attribution:
    def __init__(self, pool: Pool, account: Account, paths: Sequence[str]) -> None:
        self.pool, self.account, self.paths = pool, account, paths
        self.problem = problem = account.problem
        self.unchanged = replace(problem, lag=account.baseline.lag).residual({})
        self.blamed = self._blamed()
        self.left = problem.residual(self.blamed)
        self.wrong = problem.used & (abs(self.left) > 1.0).any(axis=0)
        if account.statistical and (plain := self.wrong & (abs(self.left) > 3.0).any(axis=0)).any():
            self.wrong = plain
        if account.statistical and account.complete and self.blamed == account.amounts:
            self.wrong[:] = False
        self.exact = not account.statistical and bool((problem.used == pool.free).all())

    def causes(self) -> Iterator[Shown]:
        if self.problem.lag != self.account.baseline.lag:
            yield self._lag()
        errors = self._errors()
        for parameter in dict.fromkeys(change.parameter for change in self.blamed):
            if shown := self._term(parameter, errors):
                yield shown
        if self.wrong.any() and (shown := self._unexplained()):
            yield shown

    def only_rounded(self) -> Any:
        """Whether each flight's steps are all the same as before, to within rounding."""
        pool, (old, new) = self.pool, self.pool.printing
        # Rounding what is printed cannot add up. Rounding the state itself can, if that is new.
        drift = abs(pool.after.next - pool.before.next) <= 2.0 * (old + new)
        printed = (old + new) * (drift | (not old.any()))
        same = abs(self.unchanged * self.problem.bound) <= pool.rounding + printed
        return pool.each_flight(np.logical_and, same.all(axis=0) | ~pool.airborne)

    def reproduces(self, steps: Sample) -> bool:
        """Whether the old law with the blamed changes gives each of these steps of a new flight."""
        pool, account = Pool([steps]), self.account
        # Whole pixels are not allowed for: a change to the position's update may hide in them.
        track, bound = pool.after, _SLACK * pool.bounds()[-1 if pool.is_printed else 0]
        stated = Problem(track, track.nominal, self.problem.lag, 0.0, bound, pool.free)
        return replace(stated, base=stated.values(account.baseline.amounts)).fit(self.blamed).holds

    def _blamed(self) -> Amounts:
        """Return the changes that are not decoys, nor like one, and that no alternative lacks."""
        account = self.account
        decoys = [c.parameter for c in account.amounts if c.parameter.role == "decoy"]
        doubtful = {name for decoy in decoys for name in (decoy.name, decoy.resembles)}
        for other in account.alternatives:
            doubtful |= {c.parameter.name for c in account.amounts} - other.terms
        blamed = {c: a for c, a in account.amounts.items() if c.parameter.name not in doubtful}
        if account.statistical and (doubtful or self._contradicted(blamed)):
            return {}
        return blamed

    def _contradicted(self, amounts: Amounts) -> bool:
        """Whether these changes should have moved a step that is the same to the last bit."""
        pool, problem = self.pool, self.problem
        effect = abs(self.unchanged - problem.residual(amounts)) * problem.bound
        same = (
            (pool.before.state == pool.after.state) & (pool.before.next == pool.after.next)
        ).all(0)
        return bool((effect > 3.0 * pool.bounds()[-1])[:, same & problem.used].any())

    def _errors(self) -> Amounts:
        fit = self.problem.fit(self.blamed)
        if not self.blamed or self.wrong.any():
            return dict.fromkeys(self.blamed, 0.0)
        return standard_errors(self.problem, fit)

    def _term(self, parameter: Parameter, errors: Amounts) -> Shown | None:
        problem, name = self.problem, parameter.name
        own = {c: amount for c, amount in self.blamed.items() if c.parameter == parameter}
        effect = (
            problem.residual({c: a for c, a in self.blamed.items() if c not in own}) - self.left
        )
        if parameter.role == "form":  # such as the form of a drag that is new: that is no change
            effect = self.unchanged - problem.residual(own)
        steps = (abs(effect) > 1e-3).any(axis=0) & ~self.wrong
        if not steps.any() or (name == "fuel_burn" and self._burns_as_before()):
            return None
        if parameter.role == "form":
            return self._shown(Cause("integrator", detail=_FORMS[name]), steps, effect)
        # The missions may differ, and an engine need read neither.
        old = replace(problem, track=self.pool.before, base=self.pool.before.nominal, target=0.0)
        before, after = old.values(self.account.baseline.amounts)[name], problem.values(own)[name]
        error = max(errors[c] * (abs(before[steps]).max() if c.relative else 1.0) for c in own)
        unmoved = (before != problem.base[name]) & np.isclose(
            after, before, 1e-6, 3.0 * error + 1e-9
        )
        if self.account.statistical:
            if (shift := self._measured_shift(old, parameter, before[steps])) is None:
                offset = float((after - before)[steps].mean())
                cause = Cause(name.partition(" by ")[0], unit=parameter.unit)
                cause = replace(cause, offset=rounded(offset, max(error, _ROUGH * abs(offset))))
                return None if unmoved[steps].all() else self._shown(cause, steps, effect)
            before, after = before + shift, after + shift
            error = max(error, 0.1 * _ROUGH * abs(after - before)[steps].max())
        after = np.where(unmoved, before, after)
        cause = _measured(parameter, before[steps], after[steps], error)

        def in_flight(index: int) -> Cause:
            step = np.searchsorted(self.pool.flight, [index])
            return _measured(parameter, before[step], after[step], error)

        shown = self._shown(cause, steps, effect)
        return shown._replace(own=in_flight) if None in (cause.before, cause.after) else shown

    def _measured_shift(self, old: Problem, parameter: Parameter, before: Floats) -> float | None:
        """Return what to add to a term's old values, where only an average law was found.

        That law takes a term from the mission unless it stands out, so it is measured anew.
        If it cannot be, None is returned, and only its change is known.
        """
        pool, baseline, change = self.pool, self.account.baseline, Change(parameter)
        old = replace(old, lag=baseline.lag, bound=pool.bounds()[-1], used=pool.free & pool.typical)
        offset, error = old_offset(old, baseline.amounts, change)
        value = before[0] + offset - baseline.amounts.get(change, 0.0)
        if error > 3.0 * _ROUGH * abs(value):
            return None
        rough = min(3.0 * error, _ROUGH * abs(value))
        measured = value - offset if abs(offset) <= rough else rounded(value, max(rough, 1e-9))
        return float(measured - before[0])

    def _burns_as_before(self) -> bool:
        """Whether the fuel burnt for each m/s changed only because the thrust did."""
        old, new = self.problem.base, self.problem.values(self.blamed)
        flows = [values["thrust"] * values["fuel_burn"] for values in (old, new)]
        change = abs(new["fuel_burn"] - old["fuel_burn"]) * old["thrust"]
        return bool((abs(flows[1] - flows[0]) <= 0.01 * change).all())

    def _lag(self) -> Shown:
        old, new = self.account.baseline.lag, self.problem.lag
        effect = self.unchanged - self.problem.residual({})
        which = "" if new.throttle - old.throttle == new.others - old.others else "throttle"
        if new.throttle == old.throttle:
            old, new, which = old[::-1], new[::-1], "other controls"  # type: ignore[assignment]
        detail = f"of the {which} alone" if which else ""
        cause = Cause("control_lag", None, old[0], new[0], "frames", detail=detail)
        return self._shown(cause, (abs(effect) > 1.0).any(axis=0), effect)

    def _unexplained(self) -> Shown | None:
        pool, used = self.pool, self.problem.used
        features = self._features(pool.after)
        where = locate({name: each[used] for name, each in features.items()}, self.wrong[used])
        if where and self.account.statistical and where.mistakes > _CLEAR:
            where = None
        # A rule that the old flights obey too, such as a cap, now merely applies at other times.
        ruled, apart = pool.free & ~used, (pool.before.state != pool.after.state).any(axis=0)
        follows = self.blamed and ruled.any() and apart[self.wrong].all()
        if follows and where and where.holds(self._features(pool.before))[ruled].mean() > 0.5:
            return None
        columns = [c for c, off in zip(pool.law.columns, self._off(), strict=True) if off]
        share = self.wrong.sum() / used.sum()
        detail = f"{', '.join(columns)} moved otherwise in {share:.0%} of the steps sampled"
        if fits := self.account.alternatives:
            own = {c.parameter.name for c in self.account.amounts if c not in self.blamed}
            blamed = {change.parameter.name for change in self.blamed}
            sets = {
                " with ".join(sorted(terms - blamed)) for terms in (own, *(f.terms for f in fits))
            }
            named = sorted(filter(None, sets))
            named += ["another change"] * (len(named) == 1)
            detail = f"these flights cannot tell {' from '.join(named)}"
        cause = Cause(UNEXPLAINED, where=str(where) if where else None, detail=detail)
        return self._shown(cause, self.wrong, self.left)

    def _off(self) -> Any:
        return (abs(self.left[:, self.wrong]) > 1.0).any(axis=1)

    def _features(self, track: PooledSide) -> dict[str, Floats]:
        """Return what a condition may test, starting with the columns that are most disturbed."""
        law, inputs = self.pool.law, track.inputs(self.problem.lag)
        relative = (abs(self.left) * self.problem.bound / (self.pool.largest + 1e-12))[
            :, self.wrong
        ]
        columns = [
            law.columns[row] for row in np.argsort(-np.median(relative, axis=1), kind="stable")
        ]
        features = {name: inputs[name] for name in columns}
        features |= {name: inputs[input_of(name)] for name in law.controls}
        sizes = {f"abs({name})": abs(values) for name, values in features.items()}
        features["speed"] = np.hypot(inputs.get("vx", 0.0), inputs["vy"])
        return features | sizes | {"t": inputs["t"]}

    def _shown(self, cause: Cause, steps: Any, effect: Floats) -> Shown:
        pool = self.pool
        flights = pool.each_flight(np.logical_or, steps)
        # The best witness is a step in free flight that both flights start from the same state.
        same = (pool.before.state == pool.after.state).all(axis=0)
        step = int((steps * (1 + 2 * pool.free + same)).argmax())
        inputs = pool.after.inputs(self.account.baseline.lag)
        actual = pool.after.next[:, step]
        expected = actual - (effect * self.problem.bound)[:, step]
        if same[step] and np.allclose(expected, pool.before.next[:, step], rtol=1e-12, atol=0.0):
            expected = pool.before.next[:, step]
        state, old, new = (
            dict(zip(pool.law.columns, values.tolist(), strict=True))
            for values in (pool.after.state[:, step], expected, actual)
        )
        controls = {name: float(inputs[input_of(name)][step]) for name in pool.law.controls}
        path, frame = self.paths[pool.flight[step]], int(pool.rows[step])
        witness = Witness(path, frame, state, controls, old, new)
        return Shown(replace(cause, witness=witness, exact=self.exact), flights)


def _measured(parameter: Parameter, before: Floats, after: Floats, error: float) -> Cause:
    """Describe a parameter's change by its values, or else by a factor or an offset."""
    term, _, control = parameter.name.partition(" by ")
    cause = Cause(term, unit=parameter.unit, detail=control and f"at 1 of the control {control}")
    offsets = after - before
    error = max(error, 1e-5 * abs(offsets).max())

    def common(values: Floats, room: float) -> float | None:
        return rounded(float(values[0]), room) if np.ptp(values) <= 2.0 * room else None

    old, new = common(before, min(error, 1e-3 * abs(offsets).max())), common(after, error)
    if parameter.name == "integrator":
        return replace(cause, before=_scheme(old), after=_scheme(new))
    if None not in (old, new):
        return replace(cause, before=old, after=new)
    factor = common(after / before, error / abs(before).max()) if before.all() else None
    return replace(cause, before=old, after=new, factor=factor, offset=common(offsets, error))


def _scheme(share: float | None) -> str | float | None:
    named = (
        n for n, at in INTEGRATORS.items() if share is not None and isclose(share, at, abs_tol=0.02)
    )
    return next(named, share)
