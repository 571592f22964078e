// The equations of motion of both models: the one copy of them outside the Python engine, to which
// tests/publish/book/test_playground_numbers.py holds it.
//
// The K + M units share one Gram matrix C, with signed output weights a = (−w, w⁰), so that
// Δ = Σₚ aₚ gₚ. A state is the first K rows of C, which are Q and R side by side, and then w.
//
// An RBF network's output weights take steps that do not shrink with N. If they are trained, the
// theory's state ends with their covariance W, and the mean of a product aₚ a_q is aₚ a_q + Wₚ_q.
/* exported equations */

/** The update and the error for a task, as `Tasks.task` gives one. */
function equations({ model, K, M, N, eta, noise, decay, rho, width, T, teacherWeights }) {
  const n = K + M;
  const matrix = (rows) => Array.from({ length: rows }, () => new Float64Array(n));
  const C = matrix(n);
  const a = new Float64Array(n);
  T.forEach((row, m) => C[K + m].set(row, K));
  a.set(teacherWeights, K);
  const W = matrix(n);
  const fluctuating = model === "rbf" && rho > 0;
  const firstW = K * n + K; // its place in the state
  const size = firstW + (fluctuating ? K * K : 0);

  // A model fills in these. Student i's mean step is Σₚ G[i][p] Vₚ, a sum of the units' own vectors;
  // D[i][k], for k ≤ i, is the mean overlap of two students' steps; dw is the step of w, and
  // dW[i][k], for k ≤ i, that of W.
  const [G, D, dw, dW] = [matrix(K), matrix(K), new Float64Array(K), matrix(K)];

  /** The soft committee machine with g(x) = erf(x/√2), for each unit of α. */
  function committee() {
    const pair = (p, q) => (2 / Math.PI) * Math.asin(C[p][q] / Math.sqrt((1 + C[p][p]) * (1 + C[q][q])));
    const spread = (i, k) => (1 + C[i][i]) * (1 + C[k][k]) - C[i][k] ** 2;
    const slopes = (i, k) => 2 / Math.PI / Math.sqrt(spread(i, k)); // ⟨g′(xᵢ) g′(xₖ)⟩
    const [u, v, scale] = matrix(3);

    // ⟨g′(xᵢ) g′(xₖ) Δ²⟩. The two slopes narrow the Gaussian to the covariance C − Cᵢ uᵀ − Cₖ vᵀ.
    function squaredError(i, k) {
      const [Ci, Ck, determinant] = [C[i], C[k], spread(i, k)];
      let total = noise;
      for (let p = 0; p < n; p++) {
        u[p] = ((1 + Ck[k]) * Ci[p] - Ci[k] * Ck[p]) / determinant;
        v[p] = ((1 + Ci[i]) * Ck[p] - Ci[k] * Ci[p]) / determinant;
        scale[p] = 1 / Math.sqrt(1 + C[p][p] - Ci[p] * u[p] - Ck[p] * v[p]);
        for (let q = 0; q <= p; q++) {
          const correlation = (C[p][q] - Ci[p] * u[q] - Ck[p] * v[q]) * scale[p] * scale[q];
          total += (p === q ? 2 : 4) / Math.PI * a[p] * a[q] * Math.asin(correlation);
        }
      }
      return slopes(i, k) * total;
    }

    function steps() {
      for (let i = 0; i < K; i++) {
        let [shrink, response] = [0, 0];
        for (let p = 0; p < n; p++) {
          G[i][p] = -eta * a[i] * a[p] * slopes(i, p);
          shrink += (G[i][p] * C[i][p]) / (1 + C[i][i]);
          if (rho) response += a[p] * pair(i, p);
        }
        G[i][i] -= shrink;
        dw[i] = rho * eta * response;
        for (let k = 0; k <= i; k++) D[i][k] = eta ** 2 * a[i] * a[k] * squaredError(i, k);
      }
    }
    return { pair, steps, loss: decay, kept: 1 };
  }

  /** The RBF network with inputs of variance 1, for each example. */
  function radialBasis() {
    // A product of k bumps, times the input's density, is a Gaussian of mean β ΣV and variance β σ_B².
    // Its mass is `peak` times one factor for each pair of the k centres.
    function product(k) {
      const beta = 1 / (width + k);
      const own = -(beta + (1 - k * beta) / (k - 1)) / (2 * width);
      const factor = (p, q) => Math.exp(own * (C[p][p] + C[q][q]) + (beta / width) * C[p][q]);
      // ⟨(ξ − m_b)·(ξ − m_c)⟩, but for the other centres' share of the mean
      const moment = (b, c) =>
        N * beta * width + beta * (beta - 1) * (C[b][b] + C[c][c] + 2 * C[b][c]) + C[b][c];
      return { beta, peak: (1 + k / width) ** (-N / 2), factor, moment };
    }
    const [two, four, rate] = [product(2), product(4), eta / (N * width)];
    const pair = (p, q) => two.peak * two.factor(p, q);
    const weightRate = (rho * eta) / K;
    const [E, H, I2, f] = [matrix(n), matrix(n), matrix(K), new Float64Array(n)];

    // The terms of second order in η, for two students.
    function secondOrder(b, c) {
      // ⟨s_b s_c Δ²⟩ is a sum over the pairs (d, e) of units. With (ξ − m_b)·(ξ − m_c) in it, each
      // term also depends on m = m_b + m_c and z = V_d + V_e.
      const { beta } = four;
      let [mass, shifted] = [0, 0];
      for (let d = 0; d < n; d++) {
        f[d] = E[b][d] * E[c][d];
        for (let e = 0; e <= d; e++) {
          const mz = C[b][d] + C[c][d] + C[b][e] + C[c][e];
          const zz = C[d][d] + C[e][e] + 2 * C[d][e];
          const term = f[d] * f[e] * H[d][e];
          mass += term;
          shifted += term * beta * ((2 * beta - 1) * mz + beta * zz);
        }
      }
      const scale = four.peak * E[b][c];
      const fromError = scale * (mass * four.moment(b, c) + shifted);
      const fromNoise = noise * I2[b][c] * two.moment(b, c);
      D[b][c] = rate ** 2 * (a[b] * a[c] * (fromError + fromNoise) + W[b][c] * fromNoise);
      dW[b][c] = weightRate ** 2 * (scale * mass + noise * I2[b][c]) - dw[b] * dw[c];
    }

    function steps() {
      for (let p = 0; p < n; p++) {
        for (let q = 0; q <= p; q++) {
          E[p][q] = E[q][p] = four.factor(p, q);
          H[p][q] = (p === q ? 1 : 2) * (a[p] * a[q] + W[p][q]) * E[p][q];
        }
      }
      for (let b = 0; b < K; b++) {
        let [response, weightedResponse] = [0, 0];
        for (let p = 0; p < n; p++) {
          I2[b][p] = p < b ? I2[p][b] : pair(b, p);
          const weighted = (a[b] * a[p] + W[b][p]) * I2[b][p];
          G[b][p] = -rate * two.beta * weighted;
          weightedResponse += weighted;
          response += a[p] * I2[b][p];
        }
        G[b][b] += rate * (1 - two.beta) * weightedResponse;
        dw[b] = weightRate * response;
        for (let c = 0; c <= b; c++) {
          secondOrder(b, c);
          for (let d = 0; d < K; d++) dW[b][c] -= weightRate * (I2[b][d] * W[c][d] + W[b][d] * I2[c][d]);
        }
      }
    }
    return { pair, steps, loss: decay / N, kept: 1 - decay / N };
  }

  // Weight decay takes the share `loss` of a vector. A step is added to the share `kept` of it.
  const { pair, steps, loss, kept } = model === "rbf" ? radialBasis() : committee();

  // The state of one actual network ends with w, since its weights are known.
  function read(state) {
    const hasW = state.length > firstW;
    for (let i = 0; i < K; i++) {
      for (let p = 0; p < n; p++) C[i][p] = C[p][i] = state[i * n + p];
      a[i] = -state[K * n + i];
      for (let k = 0; k < K; k++) W[i][k] = hasW ? state[firstW + i * K + k] : 0;
    }
  }

  /** Write the mean change of the state into `out`. */
  function update(state, out) {
    read(state);
    steps();
    for (let i = 0; i < K; i++) {
      for (let p = 0; p < n; p++) {
        let moved = 0;
        for (let q = 0; q < n; q++) moved += G[i][q] * C[p][q];
        out[i * n + p] = p < K ? moved : moved - loss * C[i][p];
      }
      for (let k = 0; k <= i; k++) {
        const both = out[i * n + k] + out[k * n + i];
        out[i * n + k] = out[k * n + i] = kept * both - loss * (1 + kept) * C[i][k] + D[i][k];
        if (fluctuating) out[firstW + i * K + k] = out[firstW + k * K + i] = dW[i][k];
      }
      out[K * n + i] = dw[i];
    }
  }

  /** ε_g = ½ ⟨Δ²⟩, without the noise. */
  function error(state) {
    read(state);
    let total = 0;
    for (let p = 0; p < n; p++) for (let q = 0; q < n; q++) total += (a[p] * a[q] + W[p][q]) * pair(p, q);
    return Math.max(0, total / 2);
  }

  /** The root mean square response of each of the K + M units to an input. */
  function responses(state) {
    read(state);
    return Array.from(a, (_, p) => Math.sqrt(Math.max(0, pair(p, p))));
  }

  /** The same times the output weights: what each unit adds to its network's output. */
  const amplitudes = (state) => responses(state).map((response, p) => Math.abs(a[p]) * response);

  return { size, update, error, responses, amplitudes };
}
