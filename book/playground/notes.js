// What the error's chart says in words: why its axis ends there, and why networks and theory part.
/* global Settings, Sgd, Tasks, equations */
/* exported Notes */
const Notes = (() => {
  "use strict";

  // Networks agree with the theory if they are within a factor in the error, at a time within a factor.
  const [ERROR_FACTOR, TIME_FACTOR] = [2, 1.3];
  const STRETCHES = 25; // of the time axis, over each of which a network's jitter is averaged out
  const LONG_SECONDS = 120;

  // Each has its setting, the end of that one's range towards which it moves, and its words.
  const REMEDIES = {
    slower: ["eta", "min", "lower the learning rate"],
    larger: ["N", "max", "raise N"],
    smaller: ["N", "min", "lower N"],
    wider: ["width", "max", "raise the width"],
    later: ["until", "max", "set a later end under “Runs and time”"],
    earlier: ["until", "min", "set an earlier end under “Runs and time”"],
  };

  /** The words, and the first of the remedies for which the page has a control with room to move. */
  function advised({ task, end, small }, words, ...remedies) {
    const possible = ([name, side]) => {
      const field = Settings.field(name, task.model);
      const limit = name === "N" && side === "min" ? task.M + 1 : field[side];
      const offered = small ? name === "eta" : (field.only ?? task.model) === task.model;
      return offered && (name === "until" ? end : task[name]) !== limit;
    };
    const remedy = remedies.map((name) => REMEDIES[name]).find(possible)?.[2];
    return remedy ? `${words} ${remedy[0].toUpperCase()}${remedy.slice(1)}.` : words;
  }

  /** What there is to say of the end of the theory's curve. */
  function ending(scene) {
    const say = (...parts) => advised(scene, ...parts);
    const unsettled = "The axis ends before the error has settled.";
    // A run that has hardly begun by the longest axis needs more overlap between inputs and units.
    const quicker = scene.task.model === "rbf" ? ["smaller", "wider"] : [];
    switch (scene.ending) {
      case undefined:
        return "Solving…";
      case "failed":
        return "This browser would not run the solver. Try a recent Firefox, Chrome or Safari.";
      case "diverged":
        return say("The theory's run blows up where the curve ends.", "slower");
      case "scattered":
        return say("The steps have thrown every centre far from the inputs.", "slower");
      case "overgrown":
        return say("The steps keep lengthening the vectors.", "slower");
      case "moving":
        return scene.small ? unsettled : say(unsettled, "later", ...quicker);
      default:
        return "";
    }
  }

  /** The first stretch of time in which the median network lies off the theory, and on which side. */
  function parting({ task, theory, networks, end }) {
    const seen = (error) => (Number.isNaN(error) ? Infinity : Math.max(error, task.floor));
    const known = Math.min(networks[0].at(-1).time, theory.at(-1).time) * (1 + 1e-9);
    for (let n = 1; (n * end) / STRETCHES <= known; n++) {
      const [from, to] = [n - 1, n].map((count) => (count * end) / STRETCHES);
      const within = networks.map((rows) => rows.filter(({ time }) => time > from && time <= to));
      if (!within[0].length) continue;
      const mean = (rows) => rows.reduce((sum, row) => sum + row.error, 0) / rows.length;
      const errors = within.map((rows) => seen(mean(rows))).sort((a, b) => a - b);
      const median = Math.sqrt(errors[errors.length >> 1] * errors[(errors.length - 1) >> 1]);
      const [first, last] = [from / TIME_FACTOR, to * TIME_FACTOR].map((time) => rowAt(theory, time));
      const near = theory.slice(first, last + 1).map((row) => seen(row.error));
      const isAbove = median > Math.max(...near) * ERROR_FACTOR;
      if (isAbove || median < Math.min(...near) / ERROR_FACTOR) {
        const states = within.map((rows) => rows.at(-1).state);
        return { isAbove, states, past: theory.slice(0, rowAt(theory, to) + 1) };
      }
    }
    return null;
  }

  const rowAt = (rows, time) => rows.findLastIndex((row) => row.time <= time);

  /** Whether two students have much the same overlaps with the teacher, as on a plateau. */
  function hasTwins(task, state) {
    const { R } = Tasks.parts(task, state);
    const alike = (u, v) => Math.abs(Sgd.dot(u, v)) > 0.47 * (Sgd.dot(u, u) + Sgd.dot(v, v));
    return R.some((u, i) => R.slice(0, i).some((v) => alike(u, v)));
  }

  /** Why the networks do not follow the theory, as a key of `CAUSES`. Null if they do. */
  function cause(scene) {
    const parted = scene.networks.length > 0 && parting(scene);
    if (!parted) return null;
    const [{ task, theory, networks }, { isAbove, states, past }] = [scene, parted];
    const predicted = past.at(-1);
    const most = (holds) => 2 * states.filter(holds).length >= states.length;
    const { responses, error } = equations(task);
    const weakest = (state) => Math.min(...responses(state).slice(0, task.K));
    const isLost = (state) => weakest(state) < 0.3 * weakest(predicted.state);
    const isBlown = (rows) => !rows.at(-1).state.every((value) => Math.abs(value) < 1e6);
    if (2 * networks.filter(isBlown).length >= networks.length) return "blown";
    if (isAbove && task.model === "rbf" && most(isLost)) return "lost";
    const large = task.model === "rbf" ? "steps" : "finite";
    // Steps are large if they are a good part of a vector, or the scatter of w makes most of the error.
    const atMeanWeights = error(predicted.state.slice(0, task.start.length));
    if (task.model === "rbf" ? atMeanWeights < predicted.error / 2 : task.eta / task.N > 0.05) return large;
    // Once the theory has come to rest, a plateau that it left long ago explains nothing.
    const twins = (state) => hasTwins(task, state);
    const isOver = scene.ending === "settled" && predicted.error < 1.5 * theory.at(-1).error;
    const byChance = isOver ? twins(predicted.state) !== most(twins) : past.some((row) => twins(row.state));
    if (byChance) return isAbove ? "late" : "early";
    return large;
  }

  const CAUSES = {
    blown: ["The networks blow up on single large steps, which the theory averages.", "slower"],
    lost: ["Single large steps, which the theory averages, threw centres far from the inputs.", "slower"],
    early: ["The networks are ahead: their fluctuations, which the theory lacks, help the units to part."],
    late: ["The networks lag: their fluctuations, which the theory lacks, change how the units part."],
    steps: ["The theory follows the mean step, and here single examples move a network far.", "slower"],
    finite: ["The theory is for large N, and here single examples move a network far.", "larger", "slower"],
  };

  function disagreement(scene) {
    const found = cause(scene);
    return found ? advised(scene, ...CAUSES[found]) : "";
  }

  /** A warning, if training has long to go. */
  function wait(scene, seconds) {
    if (!(seconds > LONG_SECONDS && seconds < Infinity)) return "";
    const units = Object.entries({ days: 86400, hours: 3600, minutes: 60 });
    const [unit, length] = units.find(([, size]) => seconds > 2 * size);
    const words = `Training has about ${Number((seconds / length).toPrecision(1))} ${unit} to go.`;
    return advised(scene, words, ...(scene.task.model === "scm" ? ["smaller"] : []), "earlier");
  }

  return { ending, cause, disagreement, wait };
})();
