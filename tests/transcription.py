"""The papers' equations in plain NumPy, term by term, as a check on the compiled kernels.

Nothing here comes from the package. Each integral is evaluated for all its indices at once, by
broadcasting, and no use is made of its structure.
"""

import numpy as np
from scipy.integrate import solve_ivp


def _sum_over_last_two(integral, b, c, students, teachers, w, w0):
    """Σ_de w_d w_e I(b, c, d, e) + Σ_uv w⁰_u w⁰_v I(b, c, u, v) − 2 Σ_du w_d w⁰_u I(b, c, d, u)."""
    b, c = b[:, None, None, None], c[None, :, None, None]

    def part(first, second, w1, w2):
        return integral(b, c, first[:, None], second) @ w2 @ w1

    own, theirs = part(students, students, w, w), part(teachers, teachers, w0, w0)
    return own + theirs - 2 * part(students, teachers, w, w0)


def _stacked(Q, R, T):
    K, M = R.shape
    return np.block([[Q, R], [R.T, T]]), np.arange(K), np.arange(K, K + M)


def _error(I2, S, U, w, w0):
    return (w @ I2[np.ix_(S, S)] @ w + w0 @ I2[np.ix_(U, U)] @ w0) / 2 - w @ I2[np.ix_(S, U)] @ w0


class Committee:
    """Saad and Solla's Eqs. 3 to 6, with η² on the I₄ bracket."""

    def __init__(self, T, w0, noise_variance=0.0, weight_decay=0.0, eta_w_ratio=0.0):
        self.T, self.w0 = np.asarray(T), np.asarray(w0)
        self.noise, self.decay, self.ratio = noise_variance, weight_decay, eta_w_ratio

    @staticmethod
    def I2(C):
        scale = np.sqrt(1 + C.diagonal())
        return 2 / np.pi * np.arcsin(C / np.outer(scale, scale))

    @staticmethod
    def I3(C, a, b, c):
        L3 = (1 + C[a, a]) * (1 + C[c, c]) - C[a, c] ** 2
        top = C[b, c] * (1 + C[a, a]) - C[a, b] * C[a, c]
        return 2 / np.pi / np.sqrt(L3) * top / (1 + C[a, a])

    @staticmethod
    def I4(C, a, b, c, d):
        C11, C22, C33, C44 = C[a, a], C[b, b], C[c, c], C[d, d]
        C12, C13, C14, C23, C24, C34 = C[a, b], C[a, c], C[a, d], C[b, c], C[b, d], C[c, d]
        L4 = (1 + C11) * (1 + C22) - C12**2
        L0 = L4 * C34 - C23 * C24 * (1 + C11) - C13 * C14 * (1 + C22)
        L0 = L0 + C12 * C13 * C24 + C12 * C14 * C23
        L1 = L4 * (1 + C33) - C23**2 * (1 + C11) - C13**2 * (1 + C22) + 2 * C12 * C13 * C23
        L2 = L4 * (1 + C44) - C24**2 * (1 + C11) - C14**2 * (1 + C22) + 2 * C12 * C14 * C24
        return 4 / np.pi**2 / np.sqrt(L4) * np.arcsin(L0 / (np.sqrt(L1) * np.sqrt(L2)))

    def error(self, Q, R, w):
        C, S, U = _stacked(Q, R, self.T)
        return _error(self.I2(C), S, U, w, self.w0)

    def update(self, Q, R, w, eta, first_order=False):
        C, S, U = _stacked(Q, R, self.T)
        i, w0 = S[:, None, None], self.w0

        def drive(n):
            return w[:, None] * (
                self.I3(C, i, n[:, None], U) @ w0 - self.I3(C, i, n[:, None], S) @ w
            )

        dR = eta * drive(U) - self.decay * R
        half = drive(S)
        dQ = eta * (half + half.T) - 2 * self.decay * Q
        if not first_order:
            bracket = _sum_over_last_two(lambda *at: self.I4(C, *at), S, S, S, U, w, w0)
            if self.noise:
                L4 = np.outer(1 + Q.diagonal(), 1 + Q.diagonal()) - Q**2
                bracket = bracket + self.noise * 2 / np.pi / np.sqrt(L4)
            dQ = dQ + eta**2 * np.outer(w, w) * bracket
        dw = np.zeros(len(w))
        if self.ratio:
            I2 = self.I2(C)
            dw = self.ratio * eta * (I2[np.ix_(S, U)] @ w0 - I2[np.ix_(S, S)] @ w)
        return dQ, dR, dw

    def solve(self, Q, R, w, eta, times, rtol=1e-8, factor=lambda time: 1.0):
        """ε_g at each time, under SciPy's DOP853."""

        def split(y):
            return y[: Q.size].reshape(Q.shape), y[Q.size : -len(w)].reshape(R.shape), y[-len(w) :]

        def slope(time, y):
            return np.concatenate(
                [part.ravel() for part in self.update(*split(y), eta * factor(time))]
            )

        first = np.concatenate([Q.ravel(), R.ravel(), w])
        path = solve_ivp(slope, (0, times[-1]), first, "DOP853", times, rtol=rtol, atol=rtol / 100)
        return np.array([self.error(*split(y)) for y in path.y.T])


class RadialBasis:
    """Freeman and Saad's Eqs. A.1 to A.16, with 4 l₄² σ_B⁴ under both fractions of A.14."""

    def __init__(self, T, w0, N, basis_variance=1.0, input_variance=1.0, eta_w_ratio=1.0):
        self.T, self.w0, self.N, self.ratio = np.asarray(T), np.asarray(w0), N, eta_w_ratio
        self.sB, self.sx = basis_variance, input_variance
        self.l2 = (2 * self.sx + self.sB) / (2 * self.sB * self.sx)
        self.l4 = (4 * self.sx + self.sB) / (2 * self.sB * self.sx)

    def I2(self, C, b, c):
        top = -C[b, b] - C[c, c] + (C[b, b] + C[c, c] + 2 * C[b, c]) / (2 * self.sB * self.l2)
        return (2 * self.l2 * self.sx) ** (-self.N / 2) * np.exp(top / (2 * self.sB))

    def J2(self, C, b, c, d):
        return (C[b, d] + C[c, d]) / (2 * self.l2 * self.sB) * self.I2(C, b, c)

    def I4_J4_J4_K4(self, C, b, c, d, e):
        """I₄, J₄ with f = b and with f = c, and K₄, which share one exponential."""
        sB, l4 = self.sB, self.l4
        norms = C[b, b] + C[c, c] + C[d, d] + C[e, e]
        square = norms + 2 * (C[b, c] + C[b, d] + C[b, e] + C[c, d] + C[c, e] + C[d, e])
        I4 = (2 * l4 * self.sx) ** (-self.N / 2) * np.exp(
            -norms / (2 * sB) + square / (4 * l4 * sB**2)
        )
        J4 = [(C[b, f] + C[c, f] + C[d, f] + C[e, f]) / (2 * l4 * sB) * I4 for f in (b, c)]
        K4 = (2 * self.N * l4 * sB**2 + square) / (4 * l4**2 * sB**2) * I4
        return I4, *J4, K4

    def error(self, Q, R, w):
        C, S, U = _stacked(Q, R, self.T)
        every = np.arange(len(C))
        return _error(self.I2(C, every[:, None], every), S, U, w, self.w0)

    def update(self, Q, R, w, eta, first_order=False):
        C, S, U = _stacked(Q, R, self.T)
        w0, rate = self.w0, eta / (self.N * self.sB)
        I2_bar = self.I2(C, S[:, None], U) @ w0 - self.I2(C, S[:, None], S) @ w

        def J2_bar(c):
            b, c = S[:, None, None], c[:, None]
            return self.J2(C, b, U, c) @ w0 - self.J2(C, b, S, c) @ w

        def bracket(b, c, d, e):
            I4, J4_b, J4_c, K4 = self.I4_J4_J4_K4(C, b, c, d, e)
            return K4 + C[b, c] * I4 - J4_b - J4_c

        half = w[:, None] * (J2_bar(S) - Q * I2_bar[:, None])
        dQ = rate * (half + half.T)
        if not first_order:
            dQ = dQ + rate**2 * np.outer(w, w) * _sum_over_last_two(bracket, S, S, S, U, w, w0)
        dR = rate * w[:, None] * (J2_bar(U) - R * I2_bar[:, None])
        return dQ, dR, self.ratio * eta / len(w) * I2_bar

    def iterate(self, Q, R, w, rates):
        """Q, R and w after one example at each of the rates."""
        for eta in rates:
            dQ, dR, dw = self.update(Q, R, w, eta)
            Q, R, w = Q + dQ, R + dR, w + dw
        return Q, R, w
