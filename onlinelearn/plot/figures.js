// Draws the figures that _html.py packs into a page, and works their controls.
(() => {
  "use strict";

  const element = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);

  async function unpack(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  }

  // Bokeh does not wrap a legend, so give it as many columns as fit.
  function fitLegends(plot, width) {
    for (const legend of (plot.below ?? []).filter((model) => model.type === "Legend")) {
      const labels = legend.items.map((item) => String(item.label?.value ?? "").length);
      const column = 42 + 6.5 * Math.max(4, ...labels);
      const rows = Math.ceil(labels.length / Math.max(1, Math.floor((width - 70) / column)));
      legend.ncols = Math.ceil(labels.length / rows) || 1;
    }
  }

  async function drawPanel(item, target) {
    const doc = Bokeh.require("document").Document.from_json(item);
    if (doc.roots()[0].max_width) target.style.maxWidth = `${doc.roots()[0].max_width}px`;
    fitLegends(doc.roots()[0], target.clientWidth);
    const views = await Bokeh.embed.add_document_standalone(doc, target);
    await Promise.all(views.roots.map((view) => view.ready));
    return { doc, views, target };
  }

  function discard({ doc, views }) {
    for (const view of [...views.roots]) view.remove();
    doc.clear();
    const place = Bokeh.documents.indexOf(doc);
    if (place >= 0) Bokeh.documents.splice(place, 1);
  }

  function addControl(parent, { label, values, start, menu }, onChange) {
    const input = menu
      ? element("select")
      : element("input", { type: "range", min: 0, max: values.length - 1, step: 1 });
    if (menu) input.append(...values.map((value, index) => new Option(value, index)));
    input.value = start;
    const readout = element("output");
    const describe = () => {
      readout.textContent = menu ? "" : values[input.value];
      input.setAttribute("aria-valuetext", values[input.value]);
    };
    describe();
    input.addEventListener("input", () => {
      describe();
      onChange();
    });
    const row = element("label");
    row.append(element("span", { textContent: label }), input, readout);
    parent.append(row);
    return input;
  }

  async function start(figure) {
    const { controls, frames } = await unpack(figure.dataset.frames);
    const stage = element("div", { className: "ol-stage" });
    const bar = element("div", { className: "ol-controls" });
    const inputs = controls.map((control) => addControl(bar, control, update));
    figure.append(stage, ...(controls.length ? [bar] : []));
    const wanted = () =>
      inputs.reduce((index, input, n) => index * controls[n].values.length + Number(input.value), 0);

    let shown = null;
    let busy = false;
    figure.panels = [];
    // The next frame is drawn out of sight and then swapped in, so that nothing flickers.
    async function update() {
      if (busy) return;
      busy = true;
      try {
        while (shown !== wanted()) {
          shown = wanted();
          const layer = element("div", { className: "ol-panels ol-pending" });
          const targets = frames[shown].map(() => layer.appendChild(element("div")));
          stage.append(layer);
          const drawn = await Promise.all(frames[shown].map((item, n) => drawPanel(item, targets[n])));
          figure.panels.forEach(discard);
          figure.panels = drawn;
          if (stage.firstChild !== layer) stage.firstChild.remove();
          layer.classList.remove("ol-pending");
          // The stage never shrinks, so a slider stays under the pointer that holds it.
          if (controls.length) stage.style.minHeight = `${stage.offsetHeight}px`;
          figure.dataset.shown = shown;
        }
      } finally {
        busy = false;
      }
    }

    // The width changes with the window, and when the solution that holds the figure is opened.
    let width = figure.clientWidth;
    new ResizeObserver(() => {
      if (figure.clientWidth === width) return;
      width = figure.clientWidth;
      requestAnimationFrame(() => {
        stage.style.minHeight = "";
        for (const { doc, target } of figure.panels) fitLegends(doc.roots()[0], target.clientWidth);
      });
    }).observe(figure);
    await update();
  }

  addEventListener("DOMContentLoaded", () => {
    Bokeh.set_log_level("warn");
    document.querySelectorAll(".ol-figure").forEach(start);
  });
})();
