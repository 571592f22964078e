// The form: for each setting a slider, and a box in which to type it.
/* global Marks, Settings, html */
/* exported Controls */
const Controls = (() => {
  "use strict";

  const FIRST_STOP = 0.04; // of a logarithmic slider whose left end is zero

  /** From a slider's position to a value, and back. */
  function scale({ min, max, least, log, whole }) {
    if (!log) {
      const step = whole ? 1 : 0.01;
      return { ends: { min, max, step }, value: (position) => position, position: (value) => value };
    }
    const [low, from] = least ? [least, FIRST_STOP] : [min, 0];
    const span = Math.log(max / low) / (1 - from);
    const value = (position) => {
      const exact = Number((low * Math.exp((position - from) * span)).toPrecision(3));
      return position < from ? 0 : whole ? Math.round(exact) : exact;
    };
    const position = (value) => (value < low ? 0 : from + Math.log(value / low) / span);
    // With a step of "any", Firefox's arrow keys would move by 1.
    return { ends: { min: 0, max: 1, step: 0.01 }, value, position };
  }

  /** A box for one number. What cannot be used stays in it, with a message that says why. */
  function numberBox(name, model, label, change) {
    const box = html("input", { type: "text", name, "aria-label": label });
    const problem = html("div", { className: "pg-problem", role: "alert" });
    const complain = (message) => {
      problem.textContent = message;
      box.setAttribute("aria-invalid", Boolean(message));
    };
    let shown;
    box.onchange = () => {
      try {
        const automatic = box.placeholder && !box.value.trim();
        const value = automatic ? null : Settings.number(name, box.value, model);
        shown = undefined;
        change(value);
      } catch (error) {
        complain(error.message);
      }
    };
    function show(value) {
      if (value === shown) return;
      box.value = (shown = value) ?? "";
      complain("");
    }
    return { box, problem, show };
  }

  /** Each control has a `node`, and `show(settings)`. It calls `change` with the settings it alters. */
  function slider(name, model, change) {
    const field = Settings.field(name, model);
    const { ends, value, position } = scale(field);
    const set = (number) => change({ [name]: number });
    const { box, problem, show } = numberBox(name, model, field.label, set);
    const range = html("input", { type: "range", ...ends, name, "aria-label": field.label });
    range.oninput = () => set(value(Number(range.value)));
    if (field.start === null) box.placeholder = "auto";
    const label = Marks.write(html("span"), field.label);
    return {
      node: html("div", { className: "pg-slider" }, label, box, range, problem),
      show({ [name]: number }) {
        show(number);
        // One in use is left alone, or a key's small step would be rounded back.
        if (document.activeElement !== range) range.value = position(number ?? field.min);
        range.setAttribute("aria-valuetext", number ?? "automatic");
      },
    };
  }

  /** A row for each teacher unit, with its square length and its output weight. */
  function teacher(model, change) {
    const lists = Object.entries(Settings.LISTS);
    const headings = ["unit", ...lists.map(([, { label }]) => label)].map((text) => html("span", {}, text));
    const node = html("div", { className: "pg-teacher" });
    let [boxes, current] = [[], null];
    const row = (n) =>
      lists.map(([name, { label }]) => {
        const set = (value) => change({ [name]: current[name].with(n, value) });
        return numberBox(name, model, `${label} of teacher unit ${n}`, set);
      });
    function show(settings) {
      current = settings;
      if (boxes.length !== settings.M) {
        boxes = settings.T.map((_, n) => row(n));
        const cells = (two, n) => [html("span", {}, `${n}`), ...two.map(({ box }) => box)];
        const problems = boxes.flat().map(({ problem }) => problem);
        node.replaceChildren(...headings, ...boxes.flatMap(cells), ...problems);
      }
      boxes.forEach((two, n) => two.forEach((box, k) => box.show(settings[lists[k][0]][n])));
    }
    return { node, show };
  }

  /** Controls as one, in `node`. */
  function group(node, controls) {
    node.append(...controls.map((control) => control.node));
    return { node, show: (settings) => controls.forEach((control) => control.show(settings)) };
  }

  /** Every control of a model. */
  function form(model, change) {
    const sliders = (...names) =>
      names
        .filter((name) => (Settings.field(name, model).only ?? model) === model)
        .map((name) => slider(name, model, change));
    const folded = (title, controls) => group(html("details", {}, html("summary", {}, title)), controls);
    return group(html("div", { className: "pg-form" }), [
      ...sliders("eta", "K", "M", "asymmetry", "noise", "decay", "rho", "N", "width"),
      folded("Teacher", [teacher(model, change), ...sliders("correlation")]),
      folded("Runs and time", sliders("runs", "seed", "until")),
    ]);
  }

  return { slider, form };
})();
