"""The theory with bands: against SGD on handwritten digits, and against published findings.

The digits are by E. Alpaydin and C. Kaynak (1998), under CC BY 4.0, as scikit-learn ships them.
"""

import numpy as np
import pytest
from sklearn.datasets import load_digits

import onlinelearn as ol

pytestmark = pytest.mark.slow

TIMES = np.geomspace(1 / 8, 1024, 27)


@pytest.fixture(scope="module")
def rows():
    images = load_digits().data
    centred = images - images.mean(axis=0)
    return centred / centred.std()


def gap(first, second):
    """The factor by which two curves differ, at each time."""
    return np.exp(abs(np.log(first.clip(1e-12) / second.clip(1e-12))))


def predicted(model, student):
    return ol.solve(model, student, 0.5, times=TIMES).eps_g.values[0]


def trained(model, student, error="eps_data"):
    """The median, since on the digits a rare run stays on a plateau to the end."""
    runs = ol.simulate(model, student, 0.5, times=TIMES, trials=10)
    return runs[error].median("trial").values[0]


def on_digits_and_on_gaussians(rows, B):
    """The gaps from the theory: of SGD on the rows, and on Gaussians with their covariance."""
    teacher = ol.Teacher.from_vectors(B)
    real = ol.SCM(teacher, inputs=ol.Inputs.from_data(rows))
    gaussian = ol.SCM(teacher, inputs=ol.Inputs.from_covariance(np.cov(rows.T, bias=True)))
    student = real.sample_student(2, seed=1)
    theory = predicted(real, student)
    seen = theory > 1e-3
    runs = trained(real, student), trained(gaussian, student, "eps_g")
    return [gap(errors, theory)[seen] for errors in runs]


@pytest.mark.parametrize("seed", range(6))
def test_the_theory_follows_sgd_on_digits_and_the_isotropic_theory_does_not(seed):
    teacher = ol.Teacher.random(2, N=64, std=1 / 8, seed=seed)
    model = ol.SCM(teacher, inputs=ol.Inputs.from_data(load_digits().images))
    student = model.sample_student(2, seed=seed + 1)
    sgd = trained(model, student)
    assert sgd[0] / sgd[-1] > 10**3.5

    # The worst gap is where the units specialise, which feels the shape of the fields.
    gaps = gap(sgd, predicted(model, student))
    assert np.median(gaps) < 1.2 and gaps.max() < 2.2

    # Nor does it help the isotropic theory to start from the true covariances of the fields.
    start = ol.solve(model, student, 0.5, times=[0]).squeeze()
    matched = ol.SCM(ol.Teacher(start["T"].values)), ol.Student(start.Q.values, start.R.values)
    for isotropic in (predicted(ol.SCM(teacher), student), predicted(*matched)):
        assert gap(sgd, isotropic).max() > 100


def test_gaussian_equivalence_fails_for_a_teacher_that_reads_single_pixels(rows):
    at_the_edge = np.eye(64)[[15, 23]] / rows.std(axis=0)[[15, 23], None]
    digits, gaussians = on_digits_and_on_gaussians(rows, at_the_edge)
    assert gaussians.max() < 1.25 and digits.max() > 8


@pytest.mark.parametrize(("count", "stalls"), [(61, True), (50, False)])
def test_whitening_the_rarest_pixels_stalls_sgd_where_the_theory_converges(rows, count, stalls):
    variances, directions = np.linalg.eigh(np.cov(rows.T, bias=True))
    kept, deviations = directions[:, -count:], np.sqrt(variances[-count:])
    B = np.random.default_rng(0).normal(size=(2, 64)) / 8
    teacher = ol.Teacher.from_vectors(B @ kept * deviations)
    model = ol.SCM(teacher, inputs=ol.Inputs.from_data(rows @ kept / deviations))
    student = model.sample_student(2, seed=1)
    assert predicted(model, student)[-1] < 1e-8
    end = trained(model, student)[-1]
    assert end > 1e-4 if stalls else end < 1e-6


def committee(variances, eta, seed, std=None):
    inputs = ol.Inputs.from_spectrum(np.repeat(variances, 1024 // len(variances)))
    model = ol.SCM(ol.Teacher.random(2, N=1024, std=1 / 32, seed=seed), inputs=inputs)
    student = model.sample_student(2, seed=seed + 1, std=std)
    return ol.solve(model, student, eta, times=np.geomspace(1, 1e5, 301), rtol=1e-7)


def power_law(exponent, bands):
    variances = np.arange(1.0, bands + 1) ** -exponent
    return variances / variances.mean()


def log_slopes(ds):
    return -np.gradient(np.log(ds.eps_g.values[0].clip(1e-14)), np.log(ds.time.values))


def plateau(ds):
    """The times after α = 10 at which the curve is level on logarithmic axes, and its errors."""
    error = ds.eps_g.values[0]
    level = (log_slopes(ds) < 0.1) & (ds.time.values > 10) & (error > 1e-6)
    return ds.time.values[level], error[level]


def duration(times):
    return np.ptp(times) if len(times) else 0.0


@pytest.mark.parametrize("seed", range(3))
def test_small_and_dispersed_eigenvalues_make_the_plateau_inconspicuous(seed):
    """Yoshida and Okada (2019)."""
    usual, small, dispersed = (
        plateau(committee(variances, 0.5, seed)) for variances in ([1.0], [0.25], [1.9, 0.1])
    )
    assert np.median(small[1]) < np.median(usual[1]) / 10
    assert duration(dispersed[0]) < duration(usual[0]) / 2


@pytest.mark.parametrize("seed", range(3))
def test_more_bands_remove_the_plateau_and_make_convergence_a_power_law(seed):
    """Worschech and Rosenow (2025), Figure 1: K = M = 2, η = 0.1, N = 1024, weights of 0.01."""
    runs = [committee(power_law(2, bands), 0.1, seed, std=0.01) for bands in (1, 4, 64)]
    lengths = [duration(times) for times, _ in map(plateau, runs)]
    assert lengths[0] > lengths[1] > lengths[2] == 0

    def late_slopes(ds):
        return log_slopes(ds)[(ds.eps_g.values[0] < 3e-3) & (ds.eps_g.values[0] > 1e-4)]

    assert late_slopes(runs[0]).min() > 4 and late_slopes(runs[2]).max() < 1.5


@pytest.mark.parametrize("exponent", [2, 3, 4])
def test_a_power_law_spectrum_gives_a_linear_unit_its_scaling_law(exponent):
    bands, B = 128, np.full((1, 128), 128**-0.5)
    inputs = ol.Inputs.from_spectrum(power_law(exponent, bands))
    model = ol.SCM(ol.Teacher.from_vectors(B), activation="linear", inputs=inputs)
    ds = ol.solve(model, ol.Student.from_vectors(0 * B, B), 0.1, times=[5, 50], rtol=1e-7)
    # The law is for an endless spectrum, whose further bands would still hold all their error.
    endless = np.arange(1.0, 1e6) ** -exponent
    first, last = ds.eps_g.values[0] + endless[bands:].sum() / endless[:bands].sum() / 2
    assert np.log10(first / last) == pytest.approx(1 - 1 / exponent, abs=0.01)
