"""`phases`: a run cut into transient, symmetric, symmetry-breaking and convergence phases."""

from bisect import bisect_left
from itertools import combinations
from typing import NamedTuple

import numpy as np
import xarray as xr

from .._errors import InputError
from .descent import Descent, Flat
from .histories import Histories, History
from .roles import UNSPECIALISED, Roles, checked_tolerance
from .unit_functions import UnitFunctions

TRANSIENT, SYMMETRIC, BREAKING = "transient", "symmetric", "symmetry-breaking"
CONVERGENCE, FAILURE = "convergence", "failure"

_ALL_LEARNT, _ROUND_OFF = 1e-6, 1e-9  # fractions of the error of a silent student
_CEILING = 1e3  # how far above `unlearnt` a curve is followed
_SHORTEST = 0.1  # a plateau's length, over the time from the start of the run to its end
_LEFT_TO_FALL = 0.1  # of the last fall in the error, when convergence begins
_ALIKE = 0.05  # the most by which two symmetric units' correlations with a teacher unit differ


class Phase(NamedTuple):
    kind: str
    start: float
    end: float
    height: float = np.nan


class Marks(NamedTuple):
    """Three errors by which a run is judged."""

    unlearnt: float  # less than half of what the student could learn has been learnt
    learnt: float
    floor: float  # below it lies the solver's own error


def phases(ds: xr.Dataset, *, tolerance: float = 0.1) -> xr.Dataset:
    """The phases of learning that each run goes through.

    A plateau is a band of errors that the run crosses three times as slowly as a band before
    it and a band after it, while some teacher unit has no student unit of its own.

    Parameters
    ----------
    ds
        A result of `solve`, `simulate`, `average` or `sweep`, or a selection from one.
    tolerance
        On a plateau the error stays within a factor 1 + ``tolerance`` of its height. Lower it to
        tell close plateaus apart, and raise it for a very noisy curve.

    Returns
    -------
    xarray.Dataset
        Along ``phase``, in order of time: the ``kind`` ("transient", "symmetric",
        "symmetry-breaking", "convergence" or "failure"), its ``start`` and ``end``, and the
        ``height`` of a plateau or of the error at which a run has settled. A run's last phase
        ends with the data. Runs with fewer phases than others are filled up with "" and NaN.
        For each run, ``plateaus`` counts its symmetric phases and ``plateau_time`` adds up their
        lengths.
    """
    tolerance = checked_tolerance(tolerance)
    runs = Histories(ds, "phases")
    if runs.ds["time"].size < 3:
        raise InputError(
            f"The result holds {runs.ds['time'].size} of the three or more times that phases "
            "needs. Give the whole learning curve, or a slice of it."
        )
    found = {index: _phases_of(run, tolerance) for index, run in runs}
    shape = (*runs.shape, max(map(len, found.values()), default=1))
    kind, numbers = np.full(shape, "", dtype=object), np.full((*shape, 3), np.nan)
    for index, sequence in found.items():
        for place, phase in enumerate(sequence):
            kind[(*index, place)], numbers[(*index, place)] = phase.kind, phase[1:]
    start, end, height = np.moveaxis(numbers, -1, 0)
    values = {"kind": kind.astype(str), "start": start, "end": end, "height": height}
    values["plateaus"] = np.sum(kind == SYMMETRIC, axis=-1)
    values["plateau_time"] = np.sum(end - start, axis=-1, where=kind == SYMMETRIC)
    return runs.as_times(runs.dataset("phases", values, tolerance), "start", "end", "plateau_time")


def _marks(run: History) -> Marks:
    units = _units_at(run, run.times[0])
    # A teacher without output is learnt by falling silent, so the start has to set the scale.
    silent = max(units.silent_error() or run.eps_g[0], 1e-290)
    within_reach = units.K / max(units.K, len(units.targets))
    return Marks(silent * (1 - within_reach / 2), _ALL_LEARNT * silent, _ROUND_OFF * silent)


def _phases_of(run: History, tolerance: float) -> list[Phase]:
    marks = _marks(run)
    times, errors = run.times, run.eps_g.clip(marks.floor, _CEILING * marks.unlearnt)
    if run.lost_at is None and not _ends_without_learning(run, marks):
        return _while_learning(run, Descent(times, errors, tolerance), marks)
    best = np.flatnonzero(errors <= (1 + tolerance) * errors.min())
    turn = best[-1] if errors.min() < marks.unlearnt else 0
    failure = Phase(FAILURE, times[turn], times[-1] if run.lost_at is None else run.lost_at)
    if turn == 0:
        return [failure]
    before = Descent(times[: turn + 1], errors[: turn + 1], tolerance)
    return [*_while_learning(run, before, marks), failure]


def _ends_without_learning(run: History, marks: Marks) -> bool:
    """Whether the error has stopped falling, with little learnt."""
    first, last = run.eps_g[[0, -1]]
    middle = np.interp(run.times[[0, -1]].mean(), run.times, run.eps_g)
    return last >= marks.unlearnt and middle - last <= 0.1 * abs(first - middle)


def _while_learning(run: History, descent: Descent, marks: Marks) -> list[Phase]:
    first, last = descent.times[[0, -1]]

    def is_real(flat: Flat) -> bool:
        long_enough = flat.end - flat.start >= _SHORTEST * (flat.end - run.began)
        return long_enough and 2 * marks.floor < flat.height < marks.unlearnt

    plateaus = [
        flat
        for flat in descent.plateaus()
        if is_real(flat) and not _all_served(run, (flat.start + flat.end) / 2)
    ]
    rest = descent.last_flat()
    if rest is not None and not is_real(rest):
        rest = None
    if rest is not None and _has_more_to_learn(Roles(_units_at(run, (rest.start + rest.end) / 2))):
        plateaus, rest = [*plateaus, rest], None

    sequence, now, falling = [], first, TRANSIENT
    for flat in _apart(plateaus):
        sequence += [Phase(falling, now, flat.start), Phase(SYMMETRIC, *flat)]
        now, falling = flat.end, BREAKING

    top = sequence[-1].height if sequence else descent.errors[0]
    bottom = 0.0 if rest is None else rest.height
    converging = max(
        now, descent.reaches(max(bottom + _LEFT_TO_FALL * (top - bottom), marks.floor))
    )
    if _all_served(run, last):
        later = [converging, *descent.times[descent.times > converging]]
        converging = later[bisect_left(later, True, key=lambda time: _all_served(run, time))]
    elif descent.errors[-1] > marks.learnt:
        converging = last  # however far the error has fallen, the units have yet to specialise
    if rest is not None:
        converging = max(now, min(converging, rest.start))
    elif not sequence and (top <= marks.learnt or _all_served(run, first)):
        converging = first
    sequence += [
        Phase(falling, now, converging),
        Phase(CONVERGENCE, converging, last, np.nan if rest is None else rest.height),
    ]
    return [phase for phase in sequence if phase.end > phase.start] or sequence[:1]


def _apart(plateaus: list[Flat]) -> list[Flat]:
    """The plateaus in order of time. Of two that overlap, the longer is kept."""
    kept: list[Flat] = []
    for flat in sorted(plateaus, key=lambda flat: flat.start - flat.end):
        if all(flat.end <= other.start or other.end <= flat.start for other in kept):
            kept.append(flat)
    return sorted(kept)


def _units_at(run: History, time: float) -> UnitFunctions:
    at = np.abs(run.times - time).argmin()
    return UnitFunctions(run.model, run.Q[at], run.R[at], run.w[at])


def _all_served(run: History, time: float) -> bool:
    return not len(Roles(_units_at(run, time)).unserved())


def _has_more_to_learn(roles: Roles) -> bool:
    """Whether a run at rest is on a plateau, and not at the floor set by noise or too few units."""
    enough_units = max(2, len(roles.units.targets)) <= roles.units.K
    return len(roles.unserved()) > 0 and (enough_units or _some_alike(roles))


def _some_alike(roles: Roles) -> bool:
    """Whether two unspecialised units stand in the same relation to every teacher unit."""
    profiles = np.abs(roles.units.correlation[roles.having(UNSPECIALISED)][:, roles.units.targets])
    return any((np.abs(one - other) <= _ALIKE).all() for one, other in combinations(profiles, 2))
