// What both forms of the playground show: the player, the curves and the units, for the newest settings.
/* global Background, Charts, Curves, Notes, Player, Tasks, Units, html */
/* exported Stage */
class Stage {
  /** `colors` are those of the student units. The `small` form has the error and the units only. */
  constructor(colors, small) {
    Object.assign(this, { colors, small, callbacks: [] });
    const part = (className, ...children) => html("div", { className }, ...children);
    this.player = new Player(() => this.draw());
    this.background = new Background((task, run) => this.receive(task, run));
    [this.error, this.overlaps] = [part("ol-chart"), part("ol-chart pg-overlaps")];
    [this.picture, this.table, this.source] = [part("pg-picture"), part("pg-table"), part("pg-source")];
    this.notes = [part("pg-ending"), part("pg-disagreement"), part("pg-wait")];
    const status = html("div", { className: "pg-status", role: "status" }, ...this.notes);
    this.main = part("pg-main", this.player.node, part("pg-error", this.error, status));
    const units = part("pg-units", this.source, this.picture);
    this.node = part("pg-stage", this.main, units, ...(small ? [] : [this.table, this.overlaps]));
  }

  /** Solve for new settings. Until the answer comes, the old curves stay and are marked as old. */
  set(settings) {
    this.task = Tasks.task(settings);
    this.node.dataset.state = "solving";
    this.player.unload();
    this.background.solve(this.task);
  }

  /** Keep the curve that is showing, to compare the next settings with. */
  remember() {
    if (this.node.dataset.state === "ready") this.before = this.shown;
  }

  /** Call `use(task, rows)` as soon as the newest settings are solved. */
  whenSolved(use) {
    if (this.node.dataset.state === "ready") use(this.task, this.shown.theory);
    else this.callbacks.push(use);
  }

  receive(task, { rows, ending }) {
    if (!rows.length) return this.say(Notes.ending({ task, ending }));
    // Networks may outlast a theory that blows up, so the axis goes on a little.
    const last = rows.at(-1).time;
    const end = task.until ?? (ending === "diverged" ? Math.min(Math.max(2 * last, 10), task.longest) : last);
    this.shown = { task, theory: rows, ending, end };
    const final = ending && task === this.task;
    if (task === this.task) this.player.load(task, end, final);
    this.draw();
    if (!final) return;
    this.node.dataset.state = "ready";
    for (const use of this.callbacks.splice(0)) use(task, rows);
  }

  /** A screen reader speaks each note that is written, so one that stays is left alone. */
  say(...texts) {
    texts.forEach((text, n) => this.notes[n].textContent === text || (this.notes[n].textContent = text));
  }

  draw() {
    if (!this.shown) return;
    const { task, theory, end } = this.shown;
    const { player, small } = this;
    const time = Math.min(player.time, end);
    const comparable = this.before !== this.shown && this.before?.task.model === task.model;
    const networks = player.training?.rowsUntil(time) ?? [];
    const scene = { ...this.shown, small, time, networks, before: comparable && this.before.theory };
    const actual = player.caughtUp;
    const rows = actual ? networks[0] : theory.filter((row) => row.time <= time);

    player.show(time, end, task.model);
    this.say(Notes.ending(scene), Notes.disagreement(scene), Notes.wait(scene, player.secondsLeft));
    const whose = actual ? `of the ${task.runs > 1 ? "first " : ""}network` : "as the theory predicts";
    const lost = actual && !rows.at(-1).state.every(Number.isFinite);
    this.source.textContent = lost ? "This network has blown up" : `The units ${whose}`;
    Charts.draw(this.error, Curves.error(scene));
    this.picture.replaceChildren(Units.picture(scene, rows, this.colors));
    if (small) return;
    Charts.draw(this.overlaps, Curves.overlaps(scene, this.colors));
    Units.fillTable(this.table, scene, rows.at(-1).state, this.colors);
  }
}
