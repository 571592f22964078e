// Nothing is cut in silence. Equations and tables learn their width here, so that book.css can shrink
// them to a screen or to paper, and whatever must still be scrolled gets an arrow.
(() => {
  "use strict";

  const FITTED = "div.math mjx-container > mjx-math, table.table, table.dataframe";
  const SCROLLED = "mjx-container, .pst-scrollable-table-container, .text_html, pre";
  const all = (selector) => [...document.querySelectorAll(`article :is(${selector})`)];

  /** Give each its least width in ems, which holds at any size. Reading all at once needs one layout. */
  function measure() {
    const unknown = all(FITTED).filter((part) => !part.style.getPropertyValue("--ems"));
    for (const part of unknown) part.style.width = "min-content";
    const widths = unknown.map((part) => part.offsetWidth / parseFloat(getComputedStyle(part).fontSize));
    unknown.forEach((part, n) => {
      part.style.width = "";
      if (widths[n]) part.style.setProperty("--ems", widths[n]); // a closed box may have no width yet
    });
  }

  function pointTheWay(boxes) {
    const ways = boxes.map((box) => {
      if (box.scrollWidth <= box.offsetWidth + 1) return null;
      return box.scrollLeft + box.clientWidth < box.scrollWidth - 2 ? "right" : "left";
    });
    boxes.forEach((box, n) => (ways[n] ? (box.dataset.more = ways[n]) : delete box.dataset.more));
  }

  function fit() {
    measure();
    pointTheWay(all(SCROLLED));
  }

  addEventListener("load", async () => {
    await window.MathJax?.startup.promise;
    const column = document.querySelector(".bd-article-container");
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(column);
    column.addEventListener("scroll", ({ target }) => target.dataset.more && pointTheWay([target]), true);
    column.addEventListener("click", ({ target: box, offsetX }) => {
      if (!box.dataset.more || offsetX < box.clientWidth) return; // not on the arrows
      const left = box.dataset.more === "right" ? box.scrollLeft + 0.7 * box.clientWidth : 0;
      box.scrollTo({ left, behavior: "smooth" });
    });
  });

  // A page is printed in light colours with its boxes open, and is afterwards as the reader left it.
  addEventListener("beforeprint", () => {
    const look = document.documentElement.dataset;
    const [theme, closed] = [look.theme, all("details:not([open], .hide)")];
    look.theme = "light";
    for (const box of closed) box.open = true;
    measure();
    const restore = () => {
      look.theme = theme;
      for (const box of closed) box.open = false;
    };
    addEventListener("afterprint", restore, { once: true });
  });
})();
