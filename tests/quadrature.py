"""The mean of plain SGD's step for vectors in three dimensions, kinks at zero included."""

import itertools

import numpy as np
from scipy import special

import onlinelearn as ol
from tests import plain_sgd


def panels(edges, count):
    """Gauss–Legendre nodes and weights between the sorted edges of each row."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    edges = np.sort(edges)
    starts, widths = edges[..., :-1, None], np.diff(edges)[..., None]
    shape = (*edges.shape[:-1], -1)
    return (starts + widths * (nodes + 1) / 2).reshape(shape), (widths * weights / 2).reshape(shape)


def split_points(V, count):
    """A rule for N(0, I) in spherical coordinates, split wherever a field V ξ changes its sign."""
    crossings = [np.cross(a, b) for a, b in itertools.combinations(V, 2)]
    azimuths = [np.arctan2(y, x) + turn for x, y, _ in crossings for turn in (0, np.pi)]
    azimuths += [np.arctan2(y, x) + turn for x, y, _ in V for turn in (-np.pi / 2, np.pi / 2)]
    phi, of_phi = panels(np.append(np.mod(azimuths, 2 * np.pi), [0, 2 * np.pi]), count)
    level = np.column_stack([np.cos(phi), np.sin(phi)])
    zeros = np.arctan2(-V[:, 2], level @ V[:, :2].T) % np.pi
    theta, of_theta = panels(np.column_stack([zeros, 0 * phi, 0 * phi + np.pi]), count)
    directions = np.dstack([np.sin(theta)[..., None] * level[:, None], np.cos(theta)])
    radius, of_radius = panels(np.array([0.0, 9.0]), 3 * count)
    of_radius = of_radius * radius**2 * np.exp(-(radius**2) / 2) / (2 * np.pi) ** 1.5
    weights = np.outer(of_radius, of_phi[:, None] * of_theta * np.sin(theta))
    return np.multiply.outer(radius, directions).reshape(-1, 3), weights.ravel()


def hermite_points(count):
    """A rule for N(0, I) that is exact for polynomials."""
    z, weights = special.roots_hermitenorm(count)
    xi = np.stack(np.meshgrid(z, z, z), axis=-1).reshape(-1, 3)
    return xi, np.einsum("i,j,k->ijk", *[weights / weights.sum()] * 3).ravel()


def mean_step(model, task, eta, count, *, split=True):
    """The error and dR, dQ and dw as N → ∞."""
    J, B, w = task.J, task.B, task.student.w
    xi, weights = split_points(np.vstack([J, B]), count) if split else hermite_points(count)
    g, slope = plain_sgd.functions(model.activation)
    teacher, _ = plain_sgd.functions(model.teacher_activation or model.activation)
    x, y = xi @ J.T, xi @ B.T
    delta = teacher(y) @ task.teacher.w - g(x) @ w
    gain, decay = eta * w * slope(x), model.weight_decay
    pull = (weights * delta * gain.T) @ xi - decay * J
    jitter = (weights * (delta**2 + model.noise_variance) * gain.T) @ gain
    dw = model.eta_w_ratio * eta * (weights * delta) @ g(x)
    return weights @ delta**2 / 2, {"R": pull @ B.T, "Q": pull @ J.T + J @ pull.T + jitter, "w": dw}


def assert_is_the_mean_step(model, task, within, count=10, *, split=True):
    eq = ol.equations(model, task.student.K)
    error, changes = mean_step(model, task, 0.7, count, split=split)
    np.testing.assert_allclose(eq.error(eq.pack(task.student)), error, rtol=within)
    ours = eq.unpack(eq.rhs(eq.pack(task.student), 0.7))
    for name, change in changes.items():
        np.testing.assert_allclose(ours[name], change, rtol=0, atol=within * np.abs(change).max())
