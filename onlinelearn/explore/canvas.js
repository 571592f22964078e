// The browser's half of _canvas.py. It follows marks.js and chart.js in one module.
/* global Charts */

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A menu's model knows only the index of its value.
const position = (control) => control.get("index") ?? control.get("value");
// A typed value gives no plain "change". The last event is for a control that has lost its kernel.
const MOVES = "change:index change:value comm_live_update";

const NOTICES = {
  busy: "Computing… ",
  stopped: "Out of date: this setting was not computed. ",
  restarted: "Python has been restarted or shut down. Run this cell again.",
  // See reopening.js, which prevents this in the JupyterLab that we start.
  reopened: "JupyterLab lost this explorer when the notebook was closed. Save, then reload the page.",
};

// Put new data, by name, into the outputs that _still.py marked with those names.
function replaceStills(cells, stills) {
  for (const { outputs } of cells) {
    for (let n = 0; n < outputs?.length; n++) {
      const old = outputs.get(n).toJSON();
      const data = stills[old.metadata?.onlinelearn_still];
      if (data && Object.keys(data).some((kind) => data[kind] !== old.data[kind])) {
        outputs.set(n, { ...old, data });
      }
    }
  }
}

// Once for all the views, and also while none is on the screen.
function initialize({ model }) {
  model.on("msg:custom", (stills) => replaceStills(model.widget_manager.context?.model.cells ?? [], stills));
}

async function render({ model, el }) {
  const panels = element("div", { className: "ol-panels" });
  const notice = element("div", { className: "ol-notice", role: "status" });
  const again = element("button", { textContent: "Compute again", onclick: () => model.send({}) });
  const still = `.${model.get("still")}`;
  const picture = `.jp-OutputArea-child:has(+ * ${still}.ol-after-picture)`;
  const hideStill = element("style", { textContent: `${still}, ${picture} { display: none; }` });
  const figure = element("div", { className: "ol-figure" });
  figure.append(panels, notice, hideStill);
  el.append(figure);

  const ids = Object.keys(model.get("frame").positions);
  const controls = await Promise.all(ids.map((id) => model.widget_manager.get_model(id)));

  let cutOff = false;
  const standAt = (positions) => controls.every((control, n) => position(control) === positions[ids[n]]);

  function state() {
    if (model.widget_manager.context?.isDisposed) return "reopened";
    if (cutOff || controls.some((control) => control.comm_live === false)) return "restarted";
    if (standAt(model.get("frame").positions)) return "current";
    return standAt(model.get("stopped_at")) ? "stopped" : "busy";
  }

  function compare() {
    const now = state();
    figure.classList.toggle("ol-stale", now !== "current");
    if (now === figure.dataset.state) return;
    figure.dataset.state = now;
    const extra = { busy: element("progress"), stopped: again }[now];
    notice.replaceChildren(NOTICES[now] ?? "", extra ?? "");
  }

  // The kernel saves only if its result is for these.
  function moved() {
    try {
      model.send({ positions: Object.fromEntries(ids.map((id, n) => [id, position(controls[n])])) });
    } catch {
      cutOff = true;
    }
    compare();
  }

  function draw() {
    const { charts, columns } = model.get("frame");
    while (panels.children.length > charts.length) panels.lastChild.remove();
    while (panels.children.length < charts.length) panels.append(element("div", { className: "ol-chart" }));
    charts.forEach((chart, n) => {
      const place = panels.children[n];
      place.style.setProperty("--height", `${chart.height}px`);
      place.style.maxWidth = chart.width ? `${chart.width}px` : "";
      Charts.draw(place, Charts.decoded(chart, columns));
    });
    compare();
  }

  draw();
  moved();
  model.on("change:frame", draw);
  model.on("change:stopped_at", compare);
  for (const control of controls) control.on(MOVES, moved);
  return () => controls.forEach((control) => control.off(MOVES, moved));
}

export default { initialize, render };
