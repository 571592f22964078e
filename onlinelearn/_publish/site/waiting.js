// Asks server.py how far the build has come, until it has ended.
(async () => {
  "use strict";

  const WORDS = {
    building: ["The book is being built", "The first time, that takes about five minutes. Play meanwhile."],
    ready: ["The book is ready", "It has this playground too."],
    failed: ["The book could not be built", "The playground works. Mend this, and repeat the command:"],
    stopped: ["The build has stopped", "The terminal says why. Repeat the command to go on from there."],
  };
  const part = (id) => document.getElementById(id);
  const box = document.querySelector("aside");

  function show({ state, step = "", done = 0, problem = "" }) {
    if (box.dataset.state !== state) {
      box.dataset.state = state;
      [part("headline").textContent, part("advice").textContent] = WORDS[state];
      document.title = WORDS[state][0];
    }
    part("work").hidden = state !== "building";
    part("open").hidden = state !== "ready";
    Object.assign(part("problem"), { textContent: problem, hidden: !problem });
    part("step").textContent = done ? `${step}: ${Math.round(100 * done)}%` : step;
    if (done) box.querySelector("progress").value = done;
    else box.querySelector("progress").removeAttribute("value");
  }

  let playing = false;
  for (const type of ["input", "click"]) addEventListener(type, () => (playing = true));

  for (;;) {
    const status = await fetch("build.json")
      .then((answer) => answer.json())
      .catch(() => ({ state: "stopped" }));
    show(status);
    if (status.state !== "building") break;
    await new Promise((wake) => setTimeout(wake, 500));
  }
  // A reader who is playing keeps the networks, and chooses when to leave.
  if (box.dataset.state === "ready" && !playing) location.replace("index.html");
})();
