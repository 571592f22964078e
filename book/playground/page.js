// Puts the playground into a page: the whole of it, or the small form of the welcome page.
/* global Controls, Settings, Stage, Tasks, button, html */
(() => {
  "use strict";

  const row = (label, nodes) =>
    html("div", { className: "pg-row", role: "group", "aria-label": label }, ...nodes);

  function download(name, type, text) {
    const href = URL.createObjectURL(new Blob([text], { type }));
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** Let each move of a control be compared with the curve from before it. */
  function compareMoves(form, stage) {
    for (const type of ["pointerdown", "focusin"]) form.addEventListener(type, () => stage.remember());
  }

  /** A browser scrolls to the focus, but not out from under the chart that stays in view. */
  function keepFocusClear(place, { main }) {
    place.addEventListener("focusin", ({ target }) => {
      if (!target.matches(":focus-visible")) return;
      const show = (node) => node.scrollIntoView({ block: "nearest", behavior: "instant" });
      const control = target.closest(".pg-slider") ?? target;
      if (main.contains(target) || place.matches(".pg-small")) show(main);
      show(control);
      const [chart, box] = [main, control].map((node) => node.getBoundingClientRect());
      const isUnder = box.left < chart.right && box.right > chart.left && box.top < chart.bottom;
      const follows = main.compareDocumentPosition(target) === Node.DOCUMENT_POSITION_FOLLOWING;
      if (isUnder && follows) scrollBy({ top: box.top - chart.bottom - 6, behavior: "instant" });
    });
  }

  function whole(place, stage) {
    let [chosen, form, told] = [{}, null, null]; // `told` is the preset whose story was last shown
    const [holder, story] = [html("div"), html("p", { className: "pg-story" })];
    const messages = html("div", { className: "pg-problem", role: "alert" });
    const options = Object.entries(Settings.MODELS).map(([value, text]) => html("option", { value }, text));
    const model = html("select", { name: "model", "aria-label": "model" }, ...options);
    const presets = Object.values(Settings.PRESETS).map((preset) => ({
      ...preset,
      node: button(preset.label, () => start(preset.settings)),
    }));

    function tell(query) {
      const exact = presets.find((preset) => Settings.toQuery(preset.settings) === query);
      for (const preset of presets) preset.node.setAttribute("aria-pressed", preset === exact);
      const apart = (all) => {
        const kept = Object.entries(all).filter(([name]) => !told.moves.includes(name));
        return Settings.toQuery(Object.fromEntries(kept));
      };
      told = exact ?? (told && apart(chosen) === apart(told.settings) ? told : null);
      const advice = told?.advice ?? "Move a slider, and the theory follows. Press Play to train networks.";
      story.textContent = exact ? `${exact.story} ${advice}` : advice;
    }

    function apply(problems = []) {
      const settings = Settings.completed(chosen);
      stage.set(settings);
      form.show(settings);
      if (chosen.N < settings.N) problems.push(`N is ${settings.N}, since it must be more than M.`);
      messages.replaceChildren(...problems.map((text) => html("div", {}, text)));
      tell(Settings.toQuery(chosen));
    }

    function writeAddress() {
      const query = Settings.toQuery(chosen);
      history.replaceState(null, "", location.pathname + (query && `?${query}`) + location.hash);
    }

    function load(settings, problems) {
      [chosen, told, stage.before] = [{ ...settings }, null, null];
      model.value = Settings.completed(chosen).model;
      form = Controls.form(model.value, (changed) => {
        story.style.minHeight = `${story.offsetHeight}px`; // or a shorter text would move the slider in use
        Object.assign(chosen, changed);
        apply();
      });
      holder.replaceChildren(form.node);
      story.style.minHeight = "";
      stage.player.showAll();
      apply(problems);
    }

    function start(settings) {
      load(settings);
      writeAddress();
    }

    function readAddress() {
      const { chosen: asked, problems } = Settings.fromQuery(location.search);
      if (!form || Settings.toQuery(asked) !== Settings.toQuery(chosen)) load(asked, problems);
    }

    model.onchange = () => start(Settings.forModel(chosen, model.value));
    // Not while a slider is dragged: browsers limit how often an address may change.
    holder.addEventListener("change", writeAddress);
    compareMoves(holder, stage);

    const saving = (text, name, type, write) =>
      button(text, () => stage.whenSolved((task, rows) => {
        download(name, type, write(task, Tasks.charted(task, rows)));
      }));
    const experiment = (task, rows) => Tasks.toml(task, rows, Settings.toQuery(chosen));
    const files = [
      saving("Download curve", "curve.csv", "text/csv", Tasks.csv),
      saving("Download experiment", "experiment.toml", "application/toml", experiment),
    ];
    const side = html("div", { className: "pg-side" }, model, holder);
    place.replaceChildren(
      row("presets", presets.map(({ node }) => node)),
      story,
      messages,
      html("div", { className: "pg-body" }, stage.node, side, row("downloads", files)),
    );
    // After a link within the page, Back changes the address and loads nothing.
    addEventListener("popstate", readAddress);
    readAddress();
  }

  function small(place, stage) {
    const chosen = { runs: 1, N: 1000, asymmetry: 0.35, until: 500 };
    const link = html("a", {}, "Open this in the playground →");
    const rate = Controls.slider("eta", "scm", (changed) => {
      apply(changed);
      stage.player.play();
    });
    function apply(changed) {
      const settings = Settings.completed(Object.assign(chosen, changed));
      stage.set(settings);
      rate.show(settings);
      link.href = `${place.dataset.address}?${Settings.toQuery({ ...chosen, until: null })}`;
    }
    compareMoves(rate.node, stage);
    stage.main.after(html("div", { className: "pg-row" }, rate.node, link));
    place.replaceChildren(stage.node);
    apply({});
    if (!stage.player.stills.matches) stage.player.play();
  }

  for (const place of document.querySelectorAll(".playground")) {
    const isSmall = place.classList.contains("pg-small");
    const stage = new Stage(place.dataset.colors.split(" "), isSmall);
    (isSmall ? small : whole)(place, stage);
    keepFocusClear(place, stage);
  }
})();
