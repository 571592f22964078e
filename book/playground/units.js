// The units themselves: their vectors or centres beside the teacher's, and a table of their overlaps.
/* global Charts, Marks, Sgd, Tasks, equations, html */
/* exported Units */
const Units = (() => {
  "use strict";

  const { svg, paint } = Marks;
  const [SIZE, MARGIN, TRAIL_POINTS] = [240, 24, 150];
  const TEACHER = "#8a8a8a";

  /** A vector with the overlaps R, as far as it lies in the teacher's space: the c of Σ cₙ Bₙ. */
  function coefficients({ B, M }, R) {
    const along = new Float64Array(M); // B is triangular
    for (let n = 0; n < M; n++) along[n] = (R[n] - Sgd.dot(along, B[n])) / B[n][n];
    const c = new Array(M).fill(0);
    for (let n = M - 1; n >= 0; n--) {
      c[n] = (along[n] - c.reduce((sum, known, m) => sum + known * B[m][n], 0)) / B[n][n];
    }
    return { c, square: Sgd.dot(along, along) };
  }

  /** The point in the direction of `place` at this distance from the origin, or else straight up. */
  function stretched(place, length) {
    const drawn = Math.hypot(...place);
    return drawn ? place.map((part) => (part * length) / drawn) : [0, length];
  }

  /** Where each teacher unit is drawn. Vectors fan out, and centres lie on a ring seen from above. */
  function teacherPlaces({ model, M, T, correlation }) {
    const opening = Math.sqrt((1 - correlation) * (1 - 1 / M));
    // An even number of places, or a plateau's vectors would seem to have found the middle unit.
    const odd = M % 2;
    const fanned = (row, n) => {
      const place = n < (M - 1) / 2 ? n : n + odd;
      const angle = Math.asin(opening) * ((2 * place) / (M + odd - 1) - 1);
      return stretched([Math.sin(angle), Math.cos(angle)], Math.sqrt(row[n]));
    };
    if (model !== "rbf") return T.map(fanned);
    const height = Math.sqrt(1 - opening ** 2);
    const [lift, tilt] = M > 2 ? [0.35, 0.35] : [0, 0];
    return T.map((row, n) => {
      const angle = Math.PI * ((2 * n) / M - (M > 2 ? 0.25 / M : 0));
      const up = height + opening * (lift + tilt * Math.sin(angle));
      return [-opening * Math.cos(angle), up].map((part) => part * Math.sqrt(row[n]));
    });
  }

  /** The map to the picture's coordinates that keeps all of `points` in view. */
  function fitted(points) {
    const ends = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...points.map((p) => p[axis]))));
    const scale = (SIZE - 2 * MARGIN) / Math.max(...ends.map(([low, high]) => high - low));
    const [x0, y0] = ends.map(([low, high]) => (low + high) / 2);
    return ([x, y]) => [SIZE / 2 + scale * (x - x0), SIZE / 2 - scale * (y - y0)];
  }

  function shape(parent, tag, attributes, stroke, fill) {
    const node = svg(tag, { "stroke-linejoin": "round", "stroke-linecap": "round", ...attributes }, parent);
    paint(node, "stroke", stroke);
    paint(node, "fill", fill);
    return node;
  }

  function arrow(parent, from, to, color, look, shaftEnd = to) {
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const head = Math.min(0.5, 9 / Math.hypot(dx, dy));
    const barb = (side) => [to[0] - head * (dx + side * dy), to[1] - head * (dy - side * dx)];
    shape(parent, "path", { d: `M${from}L${shaftEnd}M${barb(0.45)}L${to}L${barb(-0.45)}`, ...look }, color);
  }

  function drawTeacher(root, { model }, origin, [x, y], name) {
    const look = { "stroke-width": 7, opacity: 0.35 };
    if (model === "rbf") shape(root, "circle", { cx: x, cy: y, r: 12, "stroke-dasharray": "3 3" }, TEACHER);
    else arrow(root, origin, [x, y], TEACHER, look);
    const place = { x, y: y + (y > origin[1] + 1 ? 22 : -15), class: "pg-name" };
    svg("text", place, root).textContent = name;
  }

  /** A vector is solid for the share of its length that lies `inside` the teacher's space. */
  function drawStudent(root, { model }, origin, trail, { color, strength, inside }) {
    const [cx, cy] = trail.at(-1);
    shape(root, "path", { d: `M${trail.join("L")}`, "stroke-width": 1, opacity: 0.55 }, color);
    const unit = svg("g", { class: "pg-unit", opacity: 0.12 + 0.88 * strength }, root);
    if (model !== "rbf") {
      const solid = [cx, cy].map((end, axis) => origin[axis] + inside * (end - origin[axis]));
      const dotted = { "stroke-width": 1.5, "stroke-dasharray": "1 4" };
      shape(unit, "path", { d: `M${solid}L${[cx, cy]}`, ...dotted }, color);
      return arrow(unit, origin, [cx, cy], color, { "stroke-width": 2.5 }, solid);
    }
    for (const r of [20, 15, 10]) shape(unit, "circle", { cx, cy, r, opacity: 0.13 }, null, color);
    shape(unit, "circle", { cx, cy, r: 4.5 }, null, color);
  }

  /** Draw the last of `rows`, and the way there, in a frame that also holds the theory's whole run. */
  function picture({ task, theory }, rows, colors) {
    // A centre is drawn as its shadow in the teacher's space. A vector takes only its direction from
    // that, and keeps its true length.
    const drawn = (place, square) => (task.model === "rbf" ? place : stretched(place, Math.sqrt(square)));
    const teachers = teacherPlaces(task);
    const project = ({ Q, R }) =>
      R.map((overlaps, i) => {
        const { c } = coefficients(task, overlaps);
        const shadow = [0, 1].map((axis) => c.reduce((sum, part, n) => sum + part * teachers[n][axis], 0));
        return drawn(shadow, Q[i][i]);
      });
    const places = (all, count) =>
      all
        .filter((_, n) => n % Math.ceil(all.length / count) === 0 || n === all.length - 1)
        .map((row) => project(Tasks.parts(task, row.state)))
        .filter((units) => units.flat().every(Number.isFinite));
    const path = places(rows, TRAIL_POINTS);
    const named = teachers.map((place, n) => [place, `${n}`]);
    // An erf unit is odd, so the opposite vector copies a teacher unit whose weight is negative.
    teachers.forEach(([x, y], n) => {
      if (task.model === "scm" && task.teacherWeights[n] < 0) named.push([[-x, -y], `−${n}`]);
    });
    const visited = [...places(theory, 30), ...path].flat();
    const at = fitted([[0, 0], ...named.map(([place]) => place), ...visited]);

    const kind = task.model === "rbf" ? "centres" : "vectors";
    const root = svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img" });
    root.setAttribute("aria-label", `The student's ${kind} on their way to the teacher's`);
    const origin = at([0, 0]);
    shape(root, "circle", { cx: origin[0], cy: origin[1], r: 2 }, null, TEACHER);
    for (const [place, name] of named) drawTeacher(root, task, origin, at(place), name);
    const sizes = equations(task).amplitudes(rows.at(-1).state);
    const full = 0.6 * Math.max(...sizes.slice(task.K), 1e-300);
    const { Q, R } = Tasks.parts(task, rows.at(-1).state);
    for (let i = 0; i < task.K; i++) {
      const trail = path.map((units) => at(units[i]));
      const strength = Math.min(1, sizes[i] / full) || 0;
      const inside = Math.min(1, Math.sqrt(coefficients(task, R[i]).square / Q[i][i])) || 0;
      drawStudent(root, task, origin, trail, { color: colors[i], strength, inside });
    }
    return root;
  }

  /** A row for each student unit: its overlaps R, its length outside the teacher's space, and w. */
  function fillTable(holder, { task }, state, colors) {
    const decimals = task.M > 4 ? 1 : 2;
    const { Q, R, w } = Tasks.parts(task, state);
    const cell = (value, full) => {
      const digits = decimals - (Math.abs(value) >= 10);
      const small = Math.abs(value) < 100;
      const text = small ? (Number(value.toFixed(digits)) || 0).toFixed(digits) : Charts.formatted(value, 1);
      const node = html("td", { className: value < 0 ? "pg-negative" : "" }, text.replace("-", "−"));
      node.style.setProperty("--share", `${40 * Math.min(1, Math.abs(value) / full) || 0}%`);
      return node;
    };
    const heading = (text, title) => html("th", { scope: "col", title }, text);
    const columns = task.T.map((_, n) => heading(`${n}`, `overlap with teacher unit ${n}`));
    columns.push(heading("⊥", "length outside the teacher's space"), heading("w", "output weight"));
    const rows = R.map((row, i) => {
      const name = html("th", { scope: "row" }, `${i}`);
      name.style.borderColor = colors[i];
      const outside = Math.sqrt(Math.max(0, Q[i][i] - coefficients(task, row).square));
      const overlaps = row.map((value, n) => cell(value, task.T[n][n]));
      return html("tr", {}, name, ...overlaps, cell(outside, 1), cell(w[i], 1));
    });
    holder.style.setProperty("--columns", columns.length);
    holder.style.setProperty("--letters", decimals + 3);
    const head = html("tr", {}, Marks.write(html("th"), "R_in"), ...columns);
    holder.replaceChildren(html("table", {}, head, ...rows));
  }

  return { picture, fillTable };
})();
