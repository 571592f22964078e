// From settings to a task: the teacher's vectors and the student's start. And a task as files.
/* global equations, Settings, Sgd */
/* exported Tasks */
const Tasks = (() => {
  "use strict";

  const sequence = (count, make) => Array.from({ length: count }, (_, n) => make(n));

  /** Vectors with the overlaps T, by Cholesky's method, in the first of N dimensions. */
  function teacherVectors(T, N) {
    const B = T.map(() => new Float64Array(N));
    T.forEach((row, n) => {
      for (let m = 0; m <= n; m++) {
        const rest = row[m] - Sgd.dot(B[n], B[m]);
        B[n][m] = m === n ? Math.sqrt(rest) : rest / B[m][m];
      }
    });
    return B;
  }

  /** Short vectors of unequal lengths, which lean into the teacher's space by up to `asymmetry`. */
  function studentVectors({ model, K, M, N, asymmetry }, uniform) {
    return sequence(K, (i) => {
      const length = Math.sqrt((model === "rbf" ? 0.1 : 0.5) * (0.1 + 0.9 * uniform()));
      const vector = new Float64Array(N);
      for (let m = 0; m < M; m++) vector[m] = asymmetry * uniform();
      // A direction of its own while there is one, and after that a random one.
      const own = vector.subarray(M);
      if (i < own.length) own[i] = 1;
      else Sgd.fillNormal(own, uniform);
      const scale = length / Math.sqrt(Sgd.dot(vector, vector));
      return vector.map((part) => scale * part);
    });
  }

  /** All that the theory and the networks need, as plain data that a worker can be sent. */
  function task(settings) {
    const { T: squares, w: teacherWeights, correlation, model, K, N, seed } = settings;
    const T = squares.map((Tn, n) =>
      squares.map((Tm, m) => (n === m ? Tn : correlation * Math.sqrt(Tn * Tm))),
    );
    const uniform = Sgd.uniforms(-1 - seed);
    const [B, J] = [teacherVectors(T, N), studentVectors(settings, uniform)];
    // Output weights that are not trained stay at 1.
    const weights = sequence(K, () => (model === "rbf" && settings.rho ? 0.1 * uniform() : 1));
    const made = { ...settings, T, teacherWeights, B, J, weights, start: Sgd.overlaps(J, B, weights) };
    // The error axis is set by the sizes of the teacher's units, so that it rests while a slider moves.
    const power = equations(made).amplitudes(made.start).slice(K).reduce((sum, size) => sum + size ** 2, 0);
    const floor = Number(`1e${Math.round(Math.log10(power || 1) - 5.5)}`);
    return { ...made, floor, longest: Settings.field("until", model).max };
  }

  /** Q, R and w of a state, and the rows of w's covariance if it has one. */
  function parts({ K, M }, state) {
    const rest = Array.from(state);
    const rows = sequence(K, () => rest.splice(0, K + M));
    const [w, ...covariance] = sequence(rest.length / K, () => rest.splice(0, K));
    return { Q: rows.map((row) => row.slice(0, K)), R: rows.map((row) => row.slice(K)), w, covariance };
  }

  /** The rows until the curve has left its chart. Further down, it would end in round-off. */
  function charted(task, rows) {
    const below = task.until ? -1 : rows.findIndex((row) => row.time > 0 && row.error < task.floor / 10);
    return below < 0 ? rows : rows.slice(0, below + 1);
  }

  /** The theory's curve, with the columns of `onlinelearn export`. */
  function csv(task, rows) {
    const named = (state) => {
      const { Q, R, w, covariance } = parts(task, state);
      const entries = (name, matrix) =>
        matrix.flatMap((row, i) => row.map((x, k) => [`${name}_${i}_${k}`, x]));
      const weights = w.map((x, i) => [`w_${i}`, x]);
      return [...entries("Q", Q), ...entries("R", R), ...weights, ...entries("w_cov", covariance)];
    };
    const header = ["eta", "time", "eps_g", ...named(rows[0].state).map(([name]) => name)];
    const lines = rows.map((row) => [task.eta, row.time, row.error, ...named(row.state).map(([, x]) => x)]);
    return [header, ...lines].map((line) => `${line.join(",")}\n`).join("");
  }

  /** The experiment file from which the engine computes the same curve. */
  function toml(task, rows, query) {
    const { Q, R, w } = parts(task, task.start);
    const line = ([key, value]) => `${key} = ${JSON.stringify(value).replaceAll(",", ", ")}\n`;
    const table = (name, entries) => `\n[${name}]\n${Object.entries(entries).map(line).join("")}`;
    const { model: kind, N, noise, decay, rho, width, eta } = task;
    const rule = { noise_variance: noise, weight_decay: decay, eta_w_ratio: rho };
    return [
      "# onlinelearn run experiment.toml -o result.nc\n",
      `title = "From the playground"\ndescription = "playground.html${query && `?${query}`}"\n`,
      table("model", { kind, N, ...(kind === "rbf" && { basis_variance: width }), ...rule }),
      table("teacher", { T: task.T, w: task.teacherWeights }),
      table("student", { Q, R, w }),
      table("solve", { eta, rtol: 1e-13, times: rows.map((row) => row.time) }),
    ].join("");
  }

  return { task, parts, charted, csv, toml };
})();
