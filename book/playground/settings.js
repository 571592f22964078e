// What a reader can set: each setting's range and default, the presets, and the page's address.
/* exported Settings */
const Settings = (() => {
  "use strict";

  const MODELS = { scm: "soft committee machine", rbf: "RBF network" };

  // A field may differ by model. `least` is where a logarithmic slider that reaches zero leaves it.
  const NUMBERS = {
    eta: {
      label: "learning rate η",
      log: true,
      scm: { min: 0.02, max: 6, start: 0.5 },
      rbf: { min: 0.1, max: 200, start: 4 },
    },
    K: { label: "student units K", whole: true, min: 1, max: 8, start: 3 },
    M: { label: "teacher units M", whole: true, min: 1, max: 8, start: 3 },
    noise: { label: "noise variance σ²", log: true, min: 0, least: 1e-5, max: 1, start: 0 },
    decay: { label: "weight decay γ", log: true, min: 0, least: 1e-5, max: 0.1, start: 0 },
    rho: { label: "output layer's rate ρ", min: 0, max: 2, scm: { start: 0 }, rbf: { start: 1 } },
    N: {
      label: "inputs N",
      whole: true,
      min: 2,
      scm: { log: true, max: 2000, start: 500 },
      rbf: { max: 24, start: 8 },
    },
    width: { label: "width σ_B²", only: "rbf", log: true, min: 0.25, max: 16, start: 1 },
    asymmetry: { label: "starting asymmetry", log: true, min: 1e-8, max: 0.35, start: 0.2 },
    correlation: { label: "correlation", min: 0, max: 0.95, start: 0 },
    seed: { label: "seed", whole: true, min: 0, max: 99, start: 0 },
    runs: { label: "networks to train", whole: true, min: 1, max: 50, log: true, start: 3 },
    until: {
      label: "end of the time axis",
      log: true,
      start: null, // then the solver chooses
      scm: { min: 1, max: 1e5 },
      rbf: { whole: true, min: 100, max: 1e7 },
    },
  };
  // One value for each teacher unit.
  const LISTS = {
    T: { label: "square length", min: 0.05, max: 5 },
    w: { label: "output weight", min: -5, max: 5 },
  };

  // A `story` holds at the preset's own settings, and its `advice` while only those in `moves` differ.
  const PRESETS = {
    plateau: {
      label: "The plateau",
      settings: {},
      story:
        "All three units first copy the teacher's average, and the error stalls. Small differences " +
        "between them grow unseen, until each turns to a teacher unit of its own.",
      advice:
        "Lower the starting asymmetry: the theory waits longer, but the networks make an asymmetry " +
        "of their own.",
      moves: ["asymmetry"],
    },
    rate: {
      label: "Too large a rate",
      settings: { eta: 2 },
      story:
        "Each step now adds more noise than the next ones can remove. The vectors grow long, far " +
        "outside the teacher's space, and the error stays high.",
      advice: "Move η, and find the highest rate at which the error falls to zero.",
      moves: ["eta"],
    },
    signed: {
      label: "A signed teacher",
      settings: { model: "rbf", w: [1, -1, 1] },
      story:
        "One teacher unit counts against the others, so a student unit with a negative weight soon " +
        "parts from the rest.",
      advice: "With every output weight at 1, under “Teacher”, the plateau returns.",
      moves: ["w"],
    },
    pruning: {
      label: "Pruning",
      settings: { K: 3, M: 2 },
      story:
        "The student has a unit to spare. Two units find the teacher's, and the third fades away.",
      advice: "With K = 4 there are two spare units, which can cancel each other.",
      moves: ["K"],
    },
    few: {
      label: "Too few units",
      settings: { K: 2, M: 4 },
      story:
        "Two units cannot copy four. Each covers several teacher units, and the error ends on a floor.",
      advice: "The higher K is, the lower the floor, until there are units enough.",
      moves: ["K"],
    },
  };

  /** The range and default of a setting in a model. */
  const field = (name, model) => LISTS[name] ?? { ...NUMBERS[name], ...NUMBERS[name][model] };

  /** Every setting: those `chosen`, and defaults for the others. */
  function completed(chosen) {
    const model = chosen.model ?? "scm";
    const starts = Object.keys(NUMBERS).map((name) => [name, field(name, model).start]);
    const all = { ...Object.fromEntries(starts), ...chosen, model };
    const graded = (m) => (model === "rbf" && all.M > 1 ? Number((0.5 + m / (all.M - 1)).toFixed(2)) : 1);
    const list = (name, fill) => Array.from({ length: all.M }, (_, m) => chosen[name]?.[m] ?? fill(m));
    // The students start in directions of their own, for which the teacher must leave room.
    return { ...all, N: Math.max(all.N, all.M + 1), T: list("T", graded), w: list("w", () => 1) };
  }

  /** Those of the chosen settings that mean the same in another model. */
  function forModel(chosen, model) {
    const shared = (name) => !["scm", "only"].some((mark) => mark in (NUMBERS[name] ?? {}));
    return { ...Object.fromEntries(Object.entries(chosen).filter(([name]) => shared(name))), model };
  }

  /** The number that `text` gives for a setting. Throws an error that says what is wanted. */
  function number(name, text, model) {
    const { min, max, whole } = field(name, model);
    const written = text.trim().replace("−", "-");
    const value = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(written) ? Number(written) : NaN;
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
    const kind = whole ? "a whole number" : "a number";
    const point = text.includes(",") ? ", with a point and no commas" : "";
    throw new RangeError(`${name} is “${text}”. Give ${kind} from ${min} to ${max}${point}.`);
  }

  function oneOf(name, text, known) {
    const word = text.trim().toLowerCase();
    if (Object.hasOwn(known, word)) return word;
    throw new RangeError(`${name} is “${text}”. Choose from ${Object.keys(known).join(", ")}.`);
  }

  /** Whether a key that names no setting was meant for this one: a slip away, or a word of its label. */
  function resembles(key, name) {
    const words = NUMBERS[name]?.label.split(" ") ?? [];
    const shortened = (word) => [word, ...Array.from(word, (_, n) => word.slice(0, n) + word.slice(n + 1))];
    const isSlip = name.length > 2 && shortened(key).some((word) => shortened(name).includes(word));
    return isSlip || (key.length > 3 && words.includes(key));
  }

  /** The settings that an address's query chooses, and a message for each that cannot be used. */
  function fromQuery(query) {
    const names = ["preset", "model", ...Object.keys(NUMBERS), ...Object.keys(LISTS), "activation"];
    const [given, chosen, problems] = [new Map(), {}, []];
    for (const [key, text] of new URLSearchParams(query)) {
      // Search pages and trackers add keys of their own, even a "t" with a code in it.
      if (key === "t" && /[a-df-z]/i.test(text)) continue;
      const written = key.trim().toLowerCase();
      const name = names.find((known) => known.toLowerCase() === written);
      const meant = names.find((known) => resembles(written, known));
      if (given.has(name)) problems.push(`${name} is given twice. The first counts.`);
      else if (name) given.set(name, text);
      else if (meant) problems.push(`There is no setting “${key}”. Did you mean ${meant}?`);
    }

    function take(name, text) {
      const { model, M } = completed(chosen);
      if (name === "preset") return PRESETS[oneOf(name, text, PRESETS)].settings;
      if (name === "model") return { model: oneOf(name, text, MODELS) };
      if (name === "activation") return oneOf(name, text, { erf: true }) && {};
      if (name in LISTS) {
        const values = text.split(",").map((part) => number(name, part, model));
        if (values.length === M) return { [name]: values };
        throw new RangeError(`${name} is “${text}”. Give ${M} numbers, one for each teacher unit.`);
      }
      if ((NUMBERS[name].only ?? model) !== model) throw new RangeError(`${name} needs model=rbf.`);
      const value = number(name, text, model);
      if (name === "N" && value <= M) throw new RangeError(`N is ${value}. Give more than M = ${M}.`);
      return { [name]: value };
    }

    for (const name of names.filter((known) => given.has(known))) {
      try {
        Object.assign(chosen, take(name, given.get(name)));
      } catch (problem) {
        problems.push(`${problem.message} It has been left out.`);
      }
    }
    return { chosen, problems };
  }

  /** The query for the chosen settings, without those that a default gives anyway. */
  function toQuery(chosen) {
    const all = completed(chosen);
    const usual = completed({ model: all.model, M: all.M });
    const [model, M] = ["scm", NUMBERS.M.start];
    const changed = Object.entries({ ...usual, model, M }).filter(([name, it]) => `${all[name]}` !== `${it}`);
    const first = ([name]) => (name === "model" ? 0 : 1);
    return changed.sort((a, b) => first(a) - first(b)).map(([name]) => `${name}=${all[name]}`).join("&");
  }

  return { MODELS, LISTS, PRESETS, field, completed, forModel, number, fromQuery, toQuery };
})();
