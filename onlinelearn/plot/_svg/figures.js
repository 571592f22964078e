// Draws the figures that markup.py packs into a page as they near the screen, and works their controls.
/* global Charts, Marks */
(() => {
  "use strict";

  async function unpack(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  }

  /** Draw the frame that the figure's controls ask for. */
  function show(figure) {
    const { frames, columns } = figure.content;
    let wanted = 0;
    for (const control of figure.querySelectorAll(".ol-controls :is(input, select)")) {
      const values = control.options ?? JSON.parse(control.dataset.values);
      wanted = wanted * values.length + Number(control.value);
      if (control.options) continue;
      control.setAttribute("aria-valuetext", values[control.value]);
      control.nextElementSibling.textContent = values[control.value];
    }
    figure.querySelectorAll(".ol-chart").forEach((place, n) => {
      place.style.visibility = frames[wanted][n] ? "" : "hidden";
      if (frames[wanted][n]) Charts.draw(place, Charts.decoded(frames[wanted][n], columns));
    });
    figure.dataset.shown = wanted;
  }

  const unpacked = (figure) =>
    (figure.unpacking ??= unpack(figure.dataset.frames).then((content) => (figure.content = content)));

  async function wake(figure) {
    await unpacked(figure);
    show(figure);
  }

  addEventListener("DOMContentLoaded", async () => {
    const figures = [...document.querySelectorAll(".ol-figure[data-frames]")];
    const nearing = new IntersectionObserver(
      (changes) => {
        for (const { target } of changes.filter((change) => change.isIntersecting)) {
          nearing.unobserve(target);
          wake(target);
        }
      },
      { rootMargin: "100% 0px" },
    );
    for (const figure of figures) {
      for (const name of figure.querySelectorAll("label > span")) Marks.write(name, name.textContent);
      figure.addEventListener("input", () => wake(figure));
      // The controls stick to the screen's edge, so a browser sees no need to scroll to their charts.
      figure.addEventListener("focusin", ({ target }) => {
        if (target.matches(".ol-controls :focus-visible")) figure.scrollIntoView({ block: "nearest" });
      });
      nearing.observe(figure);
    }
    // Printing cannot wait for a figure to be unpacked, so that is done beforehand.
    addEventListener("beforeprint", () => figures.filter((figure) => figure.content).forEach(show));
    for (const figure of figures) await unpacked(figure);
  });
})();
