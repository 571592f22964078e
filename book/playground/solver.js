// Follows the equations of theory.js through time, until there is nothing more to see.
// These functions run in a worker that is made from their text, so they use nothing else.
/* global equations, outlook */
/* exported solve */

/** A function that moves `state` on by a span of time, to a tolerance, and says whether it could. */
function integrator(update, state, discrete) {
  "use strict";

  // Dormand and Prince's pair of orders 5 and 4. The last stage is the next step's first.
  const STAGES = [
    [1 / 5],
    [3 / 40, 9 / 40],
    [44 / 45, -56 / 15, 32 / 9],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
  ];
  const ERROR = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40];
  const FEWEST_EXAMPLES = 16; // in a step; fewer are quicker, and exact, taken one by one
  const size = state.length;
  const [trial, next, second, ...slopes] = Array.from({ length: 10 }, () => new Float64Array(size));
  let h = discrete ? FEWEST_EXAMPLES : 1e-3;

  // Where the RBF's map is slow, its steps Δ₁, Δ₂ lie on a smooth path, of slope (3Δ₁ − Δ₂) / 2.
  function slope(at, out) {
    update(at, out);
    if (!discrete) return;
    for (let j = 0; j < size; j++) next[j] = at[j] + out[j];
    update(next, second);
    for (let j = 0; j < size; j++) out[j] = 1.5 * out[j] - 0.5 * second[j];
  }

  /** Take a step if it is accurate. Returns its error, in units of the tolerance. */
  function attempt(step, tolerance) {
    STAGES.forEach((weights, stage) => {
      for (let j = 0; j < size; j++) {
        let sum = 0;
        for (let s = 0; s <= stage; s++) sum += weights[s] * slopes[s][j];
        trial[j] = state[j] + step * sum;
      }
      slope(trial, slopes[stage + 1]);
    });
    let worst = 0;
    for (let j = 0; j < size; j++) {
      let sum = 0;
      for (let s = 0; s < 7; s++) sum += ERROR[s] * slopes[s][j];
      worst = Math.max(worst, Math.abs(step * sum) / (tolerance * (1 + Math.abs(state[j]))));
    }
    if (worst <= 1) {
      state.set(trial);
      slopes[0].set(slopes[6]);
    }
    return Number.isNaN(worst) ? Infinity : worst;
  }

  function iterate(examples) {
    for (let example = 0; example < examples; example++) {
      update(state, next);
      for (let j = 0; j < size; j++) state[j] += next[j];
    }
    slope(state, slopes[0]);
    h = FEWEST_EXAMPLES;
    return examples;
  }

  slope(state, slopes[0]);
  return (span, tolerance) => {
    for (let left = span; left > 1e-12 * span; ) {
      const step = Math.min(discrete ? Math.floor(h) : h, left);
      if (discrete && step < FEWEST_EXAMPLES) left -= iterate(Math.min(left, 256));
      else {
        const error = attempt(step, tolerance);
        if (error <= 1) left -= step;
        if (error > 1 || step + 1 > h) h = step * Math.max(0.2, Math.min(4, 0.85 * error ** -0.2));
      }
      if (h < 1e-9 || !state.every((value) => Math.abs(value) < 1e6)) return false;
    }
    return true;
  };
}

/** Round times, 1 to 2.5% apart once past `first`. Those that can end an axis are marked. */
function* savedTimes(first) {
  const ENDS = [100, 150, 200, 300, 400, 500, 600, 800];
  for (let n = 2; n < 100; n += 2) yield { time: (n * first) / 100, round: false };
  for (let decade = first; ; decade *= 10) {
    for (let n = 100; n < 1000; n += n < 200 ? 2 : n < 500 ? 5 : 10) {
      yield { time: (n * decade) / 100, round: ENDS.includes(n) };
    }
  }
}

/**
 * Yields the run so far at each saved time, and returns it whole: rows of time, error and state,
 * and an `ending` of "learnt", "settled", "moving", "scattered", "overgrown" or "diverged".
 */
function* solve(task) {
  "use strict";

  const discrete = task.model === "rbf";
  const { size, update, error, responses } = equations(task);
  // Steps are as long as the fastest motion allows, so their count measures a run at any rate.
  const patience = (discrete ? 9000 : 900) * (task.K + task.M);
  let [work, nextLook] = [0, patience / 4];
  const counted = (at, out) => (work++, update(at, out));
  const state = new Float64Array(size);
  state.set(task.start); // any covariance of w starts at zero
  const advance = integrator(counted, state, discrete);
  const rows = [{ time: 0, error: error(state), state: state.slice() }];

  /** Whether every centre is so far out that few inputs reach it. It then drifts for ever. */
  function scattered() {
    const all = responses(state);
    return Math.max(...all.slice(0, task.K)) < 0.1 * Math.min(...all.slice(task.K));
  }

  /** Whether the steps' noise has made a committee's vector very long, outside the teacher's space. */
  function overgrown() {
    const { K, M, T } = task;
    const row = (i) => state.subarray(i * (K + M));
    const inside = (i) => T.reduce((sum, Tn, n) => sum + row(i)[K + n] ** 2 / Tn[n], 0);
    return task.J.some((_, i) => row(i)[i] - inside(i) > 30);
  }

  /** The rows up to a round time a little after the last visible change. */
  function trimmed() {
    const last = rows.at(-1);
    const moved = (row) => row.state.some((value, j) => Math.abs(value - last.state[j]) > 0.05);
    const changed = rows.findLast((row) => Math.abs(Math.log(row.error / last.error)) > 0.03 || moved(row));
    const least = Math.max(1.3 * (changed?.time ?? 0), last.time / 10);
    return rows.slice(0, rows.findIndex((row) => row.round && row.time >= least) + 1 || Infinity);
  }

  for (const { time: saved, round } of savedTimes(discrete ? 100 : 10)) {
    const time = Math.min(saved, task.until ?? Infinity);
    // A small error is a difference of large overlaps, which then need more digits.
    const tolerance = Math.max(1e-13, Math.min(1e-9, (1e-10 * rows.at(-1).error) / task.floor));
    if (!advance(time - rows.at(-1).time, tolerance)) return { rows, ending: "diverged" };
    rows.push({ time, round, error: error(state), state: state.slice() });
    const isLast = time >= (task.until ?? task.longest);
    if (isLast || (round && !task.until)) {
      if (rows.at(-1).error < task.floor) return { rows, ending: "learnt" };
      if (discrete && time >= 2000 && scattered()) return { rows, ending: "scattered" };
      if (isLast || work > nextLook) {
        const ahead = outlook(task, state);
        if (ahead === "rest") return { rows: task.until ? rows : trimmed(), ending: "settled" };
        if (!discrete && !task.rho && overgrown()) return { rows, ending: "overgrown" };
        // The end of a plateau is worth a wait. A slow tail may go on for ever.
        if (isLast || work > (ahead === "escape" ? 20 : 2) * patience) return { rows, ending: "moving" };
        nextLook = 1.5 * work;
      }
    }
    yield { rows };
  }
}
