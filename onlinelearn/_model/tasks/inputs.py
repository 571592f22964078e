"""`Inputs`: correlated Gaussian inputs, or the rows of a data set."""

import itertools
import numbers
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import lapack, qr

from ..._base import checks, geometry, limits, seeds, workers
from ..._base.checks import Array
from ..._base.errors import InputError
from ..data.columns import as_array, is_no_number, is_text, refusal_of, typed, why_no_input
from ..data.targets import seems_a_label

_SINGLE_PRECISION = 1e-5


class Inputs:
    """What a committee learns from, if not ξ ~ N(0, I). Make one with a method below.

    The theory treats them as Gaussian, and follows the overlaps in a *band* for each distinct
    eigenvalue of their covariance S. Teacher and student must then have vectors, in the inputs' own
    coordinates: from ``from_vectors``, `Teacher.random` or ``sample_student``. A result's Q, R and
    T are the covariances of the fields, such as J S Jᵀ.

    Examples
    --------
    >>> inputs = ol.Inputs.from_spectrum([4.0] * 20 + [0.25] * 80)
    >>> model = ol.SCM(ol.Teacher.random(2, N=100, std=0.1, seed=0), inputs=inputs)
    >>> ds = ol.solve(model, model.sample_student(K=2, seed=0), eta=0.5, until=100)
    """

    _kind: str  # "spectrum", "covariance" or "data"
    _given: Array  # as a result holds it
    _variances: Array  # along each principal axis, falling, and equal within a band
    _axes: Array  # those axes as columns, no more than there are rows; for a spectrum, their order
    _reflections: tuple[Array, Array]  # which complete those axes, if there are too few

    def __init__(self, *_: Any, **__: Any) -> None:
        raise InputError("Make Inputs with Inputs.from_covariance, from_spectrum or from_data.")

    @classmethod
    def from_spectrum(cls, eigenvalues: ArrayLike) -> Self:
        """Independent Gaussian components, with these N variances. Some may be zero."""
        given = checks.array("eigenvalues", eigenvalues, ndim=1)
        limits.at_most("The number of eigenvalues", len(given), limits.SPECTRUM, "N")
        if given.min() < -_SINGLE_PRECISION * given.max():
            checks.number(f"eigenvalues[{given.argmin()}]", given.min())
        order = np.argsort(-given, kind="stable")
        return cls._made("spectrum", given, given[order], order)

    @classmethod
    def from_covariance(cls, S: ArrayLike) -> Self:
        """Gaussian inputs with mean zero and this N × N covariance. It may be singular."""
        given = _numbers("S", S)
        if given.ndim != 2 or len(given) != given.shape[1]:
            raise InputError(
                f"S has shape {given.shape}. Give a square matrix, or use from_spectrum for a "
                "list of variances and from_data for rows of data."
            )
        limits.at_most("The size of S", len(given), limits.COVARIANCE, "N")
        mismatch = np.abs(given - given.T)
        if mismatch.max() > _SINGLE_PRECISION * np.abs(given).max():
            i, k = np.unravel_index(mismatch.argmax(), given.shape)
            raise InputError(
                f"S is not symmetric: S[{i}, {k}] = {given[i, k]:g} but S[{k}, {i}] = "
                f"{given[k, i]:g}. Give a covariance, or use from_data for rows of data."
            )
        return cls._decomposed("covariance", given, _of_covariance)

    @classmethod
    def from_data(cls, X: ArrayLike) -> Self:
        """The rows of X, less their mean, and scaled to a mean variance of 1.

        X is an array or a DataFrame with a row for each example, or a stack of images, which are
        flattened. `solve` uses the rows' covariance, and `simulate` draws the rows themselves.
        Every column is an input, so one that seems to hold row numbers or labels is refused. An
        eigenvalue below about 10⁻¹³ of the largest is taken as zero: standardise columns whose
        units differ that much.
        """
        if isinstance(X, pd.DataFrame):
            _check_columns(X)
        given = _numbers("X", X)
        if given.ndim < 2 or len(given) < 2:
            raise InputError(f"X has shape {given.shape}. Give two or more rows, one an example.")
        rows = given.reshape(len(given), -1)
        limits.at_most("The smaller side of X", min(rows.shape), limits.COVARIANCE, "it")
        limits.at_most("The width of X", rows.shape[1], limits.SPECTRUM, "it")
        if given.ndim == 2 and not isinstance(X, pd.DataFrame):
            _check_array(rows)
        rows = rows - rows[0]  # so that a constant column becomes exactly zero
        rows /= np.abs(rows).max() or 1.0
        rows -= rows.mean(axis=0)
        return cls._of_rows(rows / (np.sqrt((rows**2).mean()) or 1.0))

    @classmethod
    def _of_rows(cls, rows: Array) -> Self:
        return cls._decomposed("data", checks.frozen(rows), geometry.principal_axes)

    @classmethod
    def _decomposed(
        cls, kind: str, given: Array, principal_axes: Callable[[Array], tuple[Array, Array]]
    ) -> Self:
        def job() -> Any:
            values, axes = principal_axes(given)
            inputs = cls._made(kind, given, np.pad(values, (0, len(axes) - len(values))), axes)
            _choose_axes(inputs._variances, inputs._axes)
            if axes.shape[1] < len(axes):
                vars(inputs)["_reflections"] = qr(axes, mode="raw")[0]
            return inputs

        return workers.run_job(job, "principal axes")

    @classmethod
    def _made(cls, kind: str, given: Array, values: Array, axes: Array) -> Self:
        if not values[0] > 0:
            raise InputError("These inputs never vary, so there is nothing to learn from them.")
        limits.at_most("The largest variance", values[0], limits.MAGNITUDE, "it")
        near = 1e-12 * values if kind == "spectrum" else _resolution(values)  # A spectrum is exact.
        values = np.where(values > near, values, 0.0)
        band = np.append(0, np.cumsum(-np.diff(values) > near[:-1]))
        made, first = object.__new__(cls), values[np.searchsorted(band, band)]
        vars(made).update(_kind=kind, _given=checks.frozen(given), _variances=first, _axes=axes)
        return made

    @property
    def N(self) -> int:
        """The number of components of an input."""
        return len(self._variances)

    @property
    def eigenvalues(self) -> Array:
        """The N eigenvalues of the covariance, largest first."""
        return checks.frozen(self._variances)

    def _to_axes(self, vectors: Array) -> Array:
        """From the user's coordinates to those along the principal axes."""
        if self._axes.ndim == 1:
            return vectors[..., self._axes]
        along = vectors @ self._axes
        if (known := along.shape[-1]) == self.N:
            return along
        return np.concatenate([along, self._reflected(vectors, "N")[..., known:]], axis=-1)

    def _from_axes(self, vectors: Array) -> Array:
        if self._axes.ndim == 1:
            return vectors[..., self._axes.argsort()]
        known = self._axes.shape[1]
        inside = vectors[..., :known] @ self._axes.T
        if known == self.N:
            return inside
        return inside + self._reflected(vectors * (np.arange(self.N) >= known), "T")

    def _reflected(self, vectors: Array, way: str) -> Array:
        """Householder's reflections of the vectors, forth (N) or back (T), with no N × N matrix."""
        rows = vectors.reshape(-1, self.N)
        turned = lapack.dormqr("R", way, *self._reflections, rows, 64 * (len(rows) + 65))[0]
        return turned.reshape(vectors.shape)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("Inputs cannot be changed. Make new ones.")

    def __repr__(self) -> str:
        return f"<Inputs: {self._kind}, N = {self.N}, {len(np.unique(self._variances))} band(s)>"

    def __eq__(self, other: object) -> bool:
        same_kind = isinstance(other, Inputs) and self._kind == other._kind
        return same_kind and np.array_equal(self._given, vars(other)["_given"])

    def __hash__(self) -> int:
        return hash((self._kind, self._given.shape))


def _resolution(values: Array) -> Array:
    """How close to each computed eigenvalue another must be to share its band, or it to be zero."""
    # All have the round-off of the largest, and a negative one shows that S has fewer digits.
    round_off = max(len(values), 200) * np.finfo(float).eps * values[0]
    return np.minimum(1e-9 * values[0], np.maximum(1e-6 * values, max(round_off, -4 * values[-1])))


def _of_covariance(S: Array) -> tuple[Array, Array]:
    """The variances along the principal axes, largest first, and those axes as columns."""
    values, axes = np.linalg.eigh((S + S.T) / 2)
    if values[0] < -_SINGLE_PRECISION * values[-1]:
        raise InputError(
            f"S has the negative eigenvalue {values[0]:.3g}, which no covariance has. "
            "Compute it with numpy.cov, and keep all its digits."
        )
    return values[::-1], np.ascontiguousarray(axes[:, ::-1])


def _choose_axes(variances: Array, axes: Array) -> None:
    """Give each band the basis that fixed directions span in it, in place.

    Inputs are drawn along these axes. LAPACK's choice of their signs, and of a basis where an
    eigenvalue repeats, differs between processors, and a seed would then not fix the run.
    """
    rng = seeds.stream(0, seeds.Use.AXES)
    edges = np.flatnonzero(np.diff(variances, prepend=np.inf, append=0))
    for first, end in itertools.pairwise(edges):  # Nothing is drawn where the variance is zero.
        workers.checkpoint(first / len(axes))
        band = axes[:, first:end]
        turn, triangle = np.linalg.qr(band.T @ rng.standard_normal(band.shape))
        band[:] = band @ (turn * np.sign(triangle.diagonal()))


def _check_columns(table: pd.DataFrame) -> None:
    """Refuse the columns that are no measurements."""
    unfit = {}
    for name, given in table.items():
        column = typed(given)
        if reason := why_no_input(column, is_alone=table.shape[1] == 1):
            unfit[str(name)] = reason
        elif seems_a_label(name, table.columns):
            unfit[str(name)] = "is named as labels are (if it is a measurement, rename it)"
        elif is_text(column) and not pd.api.types.is_numeric_dtype(given.to_numpy()):
            example = checks.shown(max(column.dropna(), default=None))  # a word, if there is one
            unfit[str(name)] = f"holds the names of classes or categories, such as {example}"
    if unfit:
        raise InputError(f"{refusal_of(unfit)} To learn labels, use ol.Data, or [data].")


def _check_array(rows: Array) -> None:
    """The same without names, where only row numbers can be told."""
    for at in np.flatnonzero(~(rows[:100] % 1).any(axis=0)):
        if reason := why_no_input(pd.Series(rows[:, at], copy=False), is_alone=rows.shape[1] == 1):
            raise InputError(f"X[:, {at}] {reason}. Leave it out: numpy.delete(X, {at}, axis=1).")


def _numbers(name: str, values: Any) -> Array:
    """A new array of floats, or an error that says where something else stands."""
    given = as_array(name, values)
    limits.memory(name, 3 * given.size, "the rows or the columns")
    if given.dtype.kind in "biuf":
        faulty = ~np.isfinite(given)
    else:
        faulty = ~np.vectorize(_is_finite_number, otypes=[bool])(given)
    if faulty.any():
        at = np.unravel_index(faulty.argmax(), given.shape)
        where = f"{name}{[int(index) for index in at]}"
        if isinstance(values, pd.DataFrame):
            where += f", in row {values.index[at[0]]} and column {values.columns[at[1]]!r},"
        if isinstance(given[at], str) and not is_no_number(given[at]):
            raise InputError(
                f"{where} is {checks.shown(given[at])}, which is text. Give numbers, and leave out "
                "any column of names or classes: in an experiment, with drop."
            )
        raise InputError(
            f"{where} is {checks.shown(given[at])}, which is missing or no finite number. "
            f"Drop or fill in such entries: there are {faulty.sum():,}."
        )
    return given.astype(float)


def _is_finite_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | np.bool_) and bool(np.isfinite(float(value)))
