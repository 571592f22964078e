"""The runs of one call of `simulate`: their arrays, their random numbers, and what is measured."""

from abc import ABC, abstractmethod
from types import ModuleType

import numpy as np

from ..._base import limits, seeds, workers
from ..._base.checks import Array
from ..._base.errors import InputError
from ..._model.units import new_example
from ..._results import layout
from ..runs import Examples, Runs
from . import batches, training


class Trials(ABC):
    """``states``, ``extras`` and ``coordinates`` are filled in as `run` is called for each."""

    def __init__(self, runs: Runs, trials: int, seed: int, keep_vectors: bool, tests: int) -> None:
        self._runs, self._dynamics, self._seed, self._tests = runs, runs.dynamics, seed, tests
        self._K, self._N = runs.student.K, runs.dynamics.dimensions("simulate")
        runs.check_size(trials=trials, extra=keep_vectors * self._K * self._N + (tests > 0))
        self._examples = Examples(runs, runs.dynamics.examples_per_time("simulate"))
        runs.dynamics.check_accuracy(runs.student.Q, theory=False)
        self._step, self._rule = runs.dynamics.step, runs.dynamics.rule
        self._noise_std = runs.dynamics.model.noise_variance**0.5
        self._shape = len(runs.eta), trials, len(runs.times)
        self.states = np.full((*self._shape, runs.observed.size), np.nan)
        self.extras: dict[str, Array] = {}
        if keep_vectors:
            self.extras["J"] = np.full((*self._shape, self._K, self._N), np.nan)
        if tests:
            self.extras["eps_test"] = np.full(self._shape, np.nan)
        seen = self._examples.counts * self._examples.batch_size
        self.coordinates = {"examples": layout.variable("examples", seen, ("time",))}

    @abstractmethod
    def run(self, rate: int, trial: int) -> None:
        """Train the network with this place in ``eta`` and this number."""

    def _stream(self, trial: int) -> np.random.Generator:
        return seeds.stream(self._seed, seeds.Use.EXAMPLES, trial, self._examples.first)

    def _test_stream(self, trial: int) -> np.random.Generator:
        return seeds.stream(self._seed, seeds.Use.TEST_SET, trial)


class SingleExamples(Trials):
    """Isotropic inputs one at a time, by either method."""

    def __init__(
        self, runs: Runs, trials: int, seed: int, keep_vectors: bool, tests: int, method: ModuleType
    ) -> None:
        N, units = runs.dynamics.dimensions("simulate"), len(runs.student.C)
        self._width = method.coordinates(N, units)
        remedy = "N or test_size, or use 'overlaps'"
        limits.memory("The vectors", (units + tests) * self._width, remedy)
        super().__init__(runs, trials, seed, keep_vectors, tests)
        self._first_J, self._B = runs.student.vectors(N)
        self._train = training.training_loop(method, self._step, runs.dynamics.spherical)
        if keep_vectors:
            self.coordinates["B"] = layout.variable("B", _widened(self._B, N))

    def run(self, rate: int, trial: int) -> None:
        start, dynamics, width = self._runs.student, self._dynamics, self._width
        rng, test_inputs = self._stream(trial), np.empty((self._tests, width))
        if self._tests:
            self._test_stream(trial).standard_normal(out=test_inputs)
        kept = self.extras["J"][rate, trial] if "J" in self.extras else np.empty((0, 0, 0))
        tested = self.extras["eps_test"][rate, trial] if self._tests else np.empty(0)
        places = dynamics.layout.of_students()
        record = training.Record(places, self.states[rate, trial], kept, tested, test_inputs)
        J, hidden = _widened(self._first_J, width), float(self._N - self._first_J.shape[1])
        deviations = dynamics.input_variance**0.5, self._noise_std
        net = training.Network(J, self._B, np.zeros(width), *deviations, hidden)
        example = new_example(start.C.diagonal(), start.w, dynamics.w_teacher)

        def advance(rates: Array, count: int, counts: Array, row: int) -> bool:
            with np.errstate(all="ignore"):  # for when compiling is switched off
                self._train(net, example, self._rule, rng, rates, count, counts, row, record)
            return bool(np.isfinite(example.square_norms).all() and np.isfinite(J[:, 0]).all())

        self._examples.feed(float(self._runs.eta[rate]), advance)


class WholeVectors(Trials):
    """Minibatches, or inputs of the user's own."""

    def __init__(self, runs: Runs, trials: int, seed: int, keep_vectors: bool, tests: int) -> None:
        K, N, bands = runs.student.K, runs.dynamics.dimensions("simulate"), runs.dynamics.bands
        rows = 4 * len(runs.student.C) + tests + 2 * K * (len(runs.times) + len(runs.eta) * trials)
        limits.memory("The vectors", rows * N, "N, test_size, or the number of times or of trials")
        super().__init__(runs, trials, seed, keep_vectors, tests)
        self._V = np.vstack([_widened(part, N) for part in runs.student.vectors(N)])
        self._variances, self._rows = np.full(N, runs.dynamics.input_variance), np.empty((0, N))
        self._ends: dict[str, Array] = {}
        if bands is None:
            self.coordinates |= {"B": layout.variable("B", self._V[K:])} if keep_vectors else {}
            return
        self._variances, count = bands.inputs._variances, len(bands.variances)
        if bands.inputs._kind == "data":
            if tests:
                raise InputError(
                    f"test_size = {tests}, but training draws on all the rows of the data, so none "
                    "are left for a test. Leave it out: eps_data is the error on the rows. For "
                    "rows that you held back, compute the error from keep_vectors=True."
                )
            self._rows = bands.inputs._to_axes(bands.inputs._given)
            self.extras["eps_data"] = np.full(self._shape, np.nan)
        shapes = {"J": (K, N), "Q_band": (count, K, K), "R_band": (count, K, len(bands.B))}
        for name, shape in shapes.items():
            self._ends[name] = np.full((*self._shape[:2], *shape), np.nan)
            end = layout.variable(f"{name}_end", self._ends[name], ("eta", "trial"))
            self.coordinates[f"{name}_end"] = end

    def run(self, rate: int, trial: int) -> None:
        K, N, V, rng = self._K, self._N, self._V.copy(), self._stream(trial)
        working = np.zeros(N), np.zeros((K, N)), np.zeros((2, K))
        arrays = V, self._variances**0.5, self._rows, *working
        options = self._noise_std, self._examples.batch_size, self._dynamics.spherical
        net = batches.Learner(*arrays, *options, workers.stop_flag())
        example = new_example((V**2).sum(axis=1), self._runs.student.w, self._dynamics.w_teacher)
        J, w = np.full((self._shape[2], K, N), np.nan), np.full((self._shape[2], K), np.nan)
        train = batches.training_loop(self._step)

        def advance(rates: Array, count: int, counts: Array, row: int) -> bool:
            train(net, example, self._rule, rng, rates, count, counts, row, J, w)
            return bool(np.isfinite(V[:K]).all())

        with np.errstate(all="ignore"):
            self._examples.feed(float(self._runs.eta[rate]), advance)
            self._measure((rate, trial), J, w)

    def _measure(self, run: tuple[int, int], J: Array, w: Array) -> None:
        bands, B = self._dynamics.bands, self._V[self._K :]
        weighted = J * self._variances if bands else J
        self.states[run] = self._runs.observed.layout.pack(Q=weighted @ J.mT, R=weighted @ B.T, w=w)
        if "J" in self.extras:
            self.extras["J"][run] = bands.inputs._from_axes(J) if bands else J
        if bands:
            self._ends["J"][run] = bands.inputs._from_axes(J[-1])
            self._ends["Q_band"][run] = bands.overlaps(J[-1], J[-1])
            self._ends["R_band"][run] = bands.overlaps(J[-1], B)
        if len(self._rows):
            self.extras["eps_data"][run] = self._errors(self._rows, J, w)
        if self._tests:
            normals = self._test_stream(run[1]).standard_normal((self._tests, self._N))
            inputs = self._variances**0.5 * normals
            self.extras["eps_test"][run] = self._errors(inputs, J, w)

    def _errors(self, inputs: Array, J: Array, w: Array) -> Array:
        """½ Δ² over these inputs, without noise, at each time."""
        B, norms = self._V[self._K :], np.vecdot(inputs, inputs)
        teacher_fields, errors = inputs @ B.T, np.empty(len(J))
        for time, (vectors, weights) in enumerate(zip(J, w, strict=True)):
            workers.checkpoint()
            lengths = np.append(np.vecdot(vectors, vectors), np.vecdot(B, B))
            example = new_example(lengths, weights, self._dynamics.w_teacher)
            fields = np.hstack([inputs @ vectors.T, teacher_fields])
            errors[time] = batches.mean_error(self._step)(fields, norms, example, self._rule)
        return errors


def _widened(rows: Array, width: int) -> Array:
    wide = np.zeros((len(rows), width))
    wide[:, : rows.shape[1]] = rows
    return wide
