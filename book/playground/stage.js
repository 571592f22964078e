// What both forms of the playground show: the player, the curves and the units, for the newest settings.
/* global Background, Charts, Curves, Player, Tasks, Units, html */
/* exported Stage */
class Stage {
  static ENDINGS = {
    diverged: "The theory's run blows up where the curve ends. Lower the learning rate.",
    scattered: "The steps have thrown every centre far from the inputs. Lower the learning rate.",
    moving: "The run is still changing. To see further, set the end of the time axis.",
    failed: "This browser would not run the solver. Try a recent Firefox, Chrome or Safari.",
  };

  /** `colors` are those of the student units. The `small` form has the error and the units only. */
  constructor(colors, small) {
    Object.assign(this, { colors, small, callbacks: [] });
    const part = (className, ...children) => html("div", { className }, ...children);
    this.player = new Player(() => this.draw());
    this.background = new Background((task, run) => this.receive(task, run));
    [this.error, this.overlaps] = [part("ol-chart"), part("ol-chart pg-overlaps")];
    [this.picture, this.table, this.source] = [part("pg-picture"), part("pg-table"), part("pg-source")];
    this.status = html("div", { className: "pg-status", role: "status" });
    const main = part("pg-main", this.player.node, part("pg-error", this.error, this.status));
    const units = part("pg-units", this.source, this.picture);
    this.node = part("pg-stage", main, units, ...(small ? [] : [this.table, this.overlaps]));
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
    this.status.textContent = ending ? (Stage.ENDINGS[ending] ?? "") : "Solving…";
    if (!rows.length) return;
    // Networks may outlast a theory that blows up, so the axis goes on a little.
    const last = rows.at(-1).time;
    const end = task.until ?? (ending === "diverged" ? Math.max(2 * last, 10) : last);
    this.shown = { task, theory: rows, ending, end };
    const final = ending && task === this.task;
    if (final) this.player.load(task, end);
    this.draw();
    if (!final) return;
    this.node.dataset.state = "ready";
    for (const use of this.callbacks.splice(0)) use(task, rows);
  }

  draw() {
    if (!this.shown) return;
    const { task, theory, end } = this.shown;
    const { position, trained } = this.player;
    const time = position * end;
    const comparable = this.before !== this.shown && this.before?.task.model === task.model;
    const networks = this.player.networks(time);
    const scene = { ...this.shown, time, networks, before: comparable && this.before.theory };
    const actual = networks.length > 0 && position <= trained + 1e-6;
    const rows = actual ? networks[0] : theory.filter((row) => row.time <= time);

    this.player.show(time, task.model);
    const whose = actual ? `of the ${task.runs > 1 ? "first " : ""}network` : "as the theory predicts";
    const lost = actual && !rows.at(-1).state.every(Number.isFinite);
    this.source.textContent = lost ? "This network has blown up" : `The units ${whose}`;
    Charts.draw(this.error, Curves.error(scene));
    this.picture.replaceChildren(Units.picture(scene, rows, this.colors));
    if (this.small) return;
    Charts.draw(this.overlaps, Curves.overlaps(scene, this.colors));
    this.table.replaceChildren(Units.table(scene, rows.at(-1).state, this.colors));
  }
}
