// The SVG for what a chart shows: lines, areas, points, words and boxes, in light and dark.
/* exported Marks */
const Marks = (() => {
  "use strict";

  const FAR = 1e5; // pixels; browsers drop or garble what lies much further out

  /** A new SVG element, appended to `parent` if there is one. */
  function svg(tag, attributes = {}, parent = null) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    parent?.append(node);
    return node;
  }

  /** Write text into an HTML or SVG element, with the g of "ε_g" as a subscript. */
  function write(node, text) {
    const parts = text.split(/(?<=(?:^|[^\p{L}\p{N}_])\p{L})_([A-Za-z0-9ξ]{1,3})(?![A-Za-z0-9_])/u);
    const inSvg = node instanceof SVGElement;
    node.replaceChildren();
    parts.forEach((part, n) => {
      const low = n % 2 === 1;
      const shift = { dy: low ? 3 : n && -3, "font-size": low ? "75%" : "100%" };
      const span = inSvg ? svg("tspan", shift) : document.createElement(low ? "sub" : "span");
      span.textContent = part;
      node.append(span);
    });
    return node;
  }

  const mixer = document.createElement("canvas").getContext("2d");
  const darkColors = new Map();

  /** On a dark page greys swap ends, and other colours keep their hue but must be bright enough. */
  function inTheDark(color) {
    if (!darkColors.has(color)) {
      mixer.fillStyle = color; // which reads any CSS colour back as #rrggbb
      const rgb = [1, 3, 5].map((n) => parseInt(mixer.fillStyle.slice(n, n + 2), 16));
      const grey = Math.max(...rgb) - Math.min(...rgb) < 16;
      const vivid = rgb.map((value) => value * Math.max(1, 200 / Math.max(1, ...rgb)));
      const brightness = 0.3 * vivid[0] + 0.59 * vivid[1] + 0.11 * vivid[2];
      const white = Math.max(0, (130 - brightness) / (256 - brightness));
      const dark = vivid.map((value, n) => (grey ? 255 - 0.9 * rgb[n] : value + white * (255 - value)));
      darkColors.set(color, `rgb(${dark.map(Math.round).join(" ")})`);
    }
    return darkColors.get(color);
  }

  /** Set an element's "fill" or "stroke" to a colour that follows the page's colour scheme. */
  function paint(node, part, color) {
    node.setAttribute(part, color ?? "none");
    if (color) node.style[part] = `light-dark(${color}, ${inTheDark(color)})`;
  }

  const near = (pixels) => Math.max(-FAR, Math.min(FAR, pixels)).toFixed(1);
  const at = (x, y) => `${near(x)} ${near(y)}`;

  /** The runs of consecutive points that can be placed, as lists of indices. */
  function stretches(xs, ys) {
    const found = [[]];
    xs.forEach((x, n) => (Number.isFinite(x + ys[n]) ? found.at(-1).push(n) : found.push([])));
    return found.filter((run) => run.length);
  }

  const MARKERS = {
    circle: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`,
    square: (r) => `m${-r} ${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
    diamond: (r) => `m0 ${-r}l${0.7 * r} ${r} ${-0.7 * r} ${r} ${-0.7 * r} ${-r}z`,
    triangle: (r) => `m0 ${-r}l${r} ${1.7 * r}h${-2 * r}z`,
    inverted_triangle: (r) => `m0 ${r}l${r} ${-1.7 * r}h${-2 * r}z`,
    x: (r) => `m${-0.7 * r} ${-0.7 * r}l${1.4 * r} ${1.4 * r}m0 ${-1.4 * r}l${-1.4 * r} ${1.4 * r}`,
    cross: (r) => `m${-r} 0h${2 * r}m${-r} ${-r}v${2 * r}`,
  };

  // Each takes coordinates in pixels, and gives the outlines to paint.
  const OUTLINES = {
    line: ({ x, y }) => [
      stretches(x, y).map((run) => `M${run.map((n) => at(x[n], y[n])).join("L")}`).join(""),
    ],
    area({ x, y, y2 }) {
      // On a logarithmic axis zero is infinitely far down, and still an edge.
      const placed = y.map((value, n) => Number(near(value)) + Number(near(y2[n])));
      const edge = (run, ys) => run.map((n) => at(x[n], ys[n])).join("L");
      const outline = (run) => `M${edge(run, y)}L${edge([...run].reverse(), y2)}z`;
      return [stretches(x, placed).map(outline).join("")];
    },
    points({ x, y }, { marker = "circle", size }) {
      const shape = MARKERS[marker](size / 2);
      return [stretches(x, y).flat().map((n) => `M${at(x[n], y[n])}${shape}`).join("")];
    },
    boxes: ({ x, y, x2, y2 }) =>
      x.map((_, n) => `M${at(x[n], y[n])}H${near(x2[n])}V${near(y2[n])}H${near(x[n])}z`),
  };

  function drawWords(parent, mark, { x, y }) {
    const anchor = { left: "start", center: "middle", right: "end" }[mark.align ?? "center"];
    for (const n of stretches(x, y).flat()) {
      const place = { x: near(x[n]), y: near(y[n]), dy: "0.35em", "text-anchor": anchor };
      const node = write(svg("text", place, parent), mark.words[n]);
      node.style.fontSize = mark.size;
      paint(node, "fill", mark.fill);
    }
  }

  /** Draw one mark into `parent`, at the coordinates `pixels`. */
  function draw(parent, mark, pixels) {
    if (mark.kind === "words") return drawWords(parent, mark, pixels);
    const look = {
      "stroke-width": mark.width ?? 2,
      "stroke-opacity": mark.alpha ?? 1,
      "stroke-dasharray": mark.dash?.join(" ") || "none",
      "stroke-linejoin": "round",
      "fill-opacity": mark.fillAlpha ?? 1,
    };
    OUTLINES[mark.kind](pixels, mark).forEach((d, n) => {
      const node = svg("path", { d, ...look }, parent);
      paint(node, "stroke", mark.stroke);
      paint(node, "fill", mark.fills?.[n] ?? mark.fill);
    });
  }

  /** A sample of the mark, for a legend. */
  function swatch(mark) {
    const node = svg("svg", { viewBox: "0 0 26 14", "aria-hidden": true });
    const pixels = {
      line: { x: [0, 26], y: [7, 7] },
      area: { x: [2, 24], y: [1, 1], y2: [13, 13] },
      boxes: { x: [2], y: [1], x2: [24], y2: [13] },
    }[mark.kind] ?? { x: [13], y: [7] };
    if (mark.kind !== "words") draw(node, { ...mark, size: Math.min(mark.size, 12) }, pixels);
    return node;
  }

  return { svg, write, paint, draw, swatch };
})();
