// Links that would otherwise seem to do nothing, or the wrong thing.
addEventListener("click", ({ target }) => {
  const link = target.closest("a[href]");
  // On a phone the contents are a dialog, which would go on covering the section.
  link?.closest("dialog")?.close();
  // A browser shows a file on disk where it should save it, so the page holds a copy.
  const copy = link?.closest(".downloads")?.querySelector("[data-notebook]");
  if (copy && location.protocol === "file:" && link.pathname.endsWith(".ipynb")) {
    link.download = link.pathname.split("/").pop();
    const text = decodeURIComponent(copy.dataset.notebook);
    link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  }
});
