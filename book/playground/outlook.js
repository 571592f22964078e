// Whether a run has come to rest. A plateau looks as still as the end of learning, so this asks the
// linearised equations what comes next. It runs in the solver's worker.
/* global equations */
/* exported outlook */

/**
 * What lies ahead of `state`: "rest" if the error stays, "escape" if a motion is growing, as on a
 * plateau, and "drift" if the error changes only by motions that die away.
 */
function outlook(task, state) {
  "use strict";

  const [{ update, error }, { model, floor }] = [equations(task), task];
  const DOUBLINGS = 36; // of the fastest motion's time; further on, the Jacobian's own errors would grow
  const size = state.length;
  const change = (at) => {
    const out = new Float64Array(size);
    update(at, out);
    return out;
  };
  /** The sum of a matrix's columns, with these weights. */
  function times(columns, weights) {
    const sum = new Float64Array(size);
    for (let k = 0; k < size; k++) {
      const [column, weight] = [columns[k], weights[k]];
      if (Math.abs(weight) > 1e-100) for (let j = 0; j < size; j++) sum[j] += weight * column[j];
    }
    return sum;
  }

  const jacobian = Array.from(state, (value, k) => {
    const nudge = 1e-5 * (1 + Math.abs(value));
    const [above, below] = [nudge, -nudge].map((by) => change(state.with(k, value + by)));
    return above.map((part, j) => (part - below[j]) / (2 * nudge));
  });
  const fastest = Math.max(...jacobian.map((column) => Math.hypot(...column)));
  const step = Math.max(0.1 / fastest, model === "rbf" ? 1 : 0);

  // Over a span of time the state moves by `moved`, and a nudge is multiplied by `growth`.
  let moved = change(state).map((part) => step * part);
  let growth = jacobian.map((column, k) => column.map((part, j) => step * part + (j === k)));
  const height = (at) => Math.log(error(at) + floor / 10);
  let stays = true;
  for (let doubling = 0; doubling < DOUBLINGS; doubling++) {
    const [before, further] = [Math.hypot(...moved), times(growth, moved)];
    moved = moved.map((part, j) => part + further[j]);
    growth = growth.map((column) => times(growth, column));
    stays &&= Math.abs(height(state.map((value, j) => value + moved[j])) - height(state)) < 0.05;
    if (!stays && !(Math.hypot(...further) < 10 * before)) return "escape";
  }
  return stays ? "rest" : "drift";
}
