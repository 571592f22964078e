// Play, pause, step, reset and scrub: the present time, and the networks that have been trained so far.
/* global Charts, Training, button, html */
/* exported Player */
class Player {
  static SECONDS = 12; // for the whole time axis, if training keeps up
  static STOPS = 400; // of the scrubber, at each of which the networks are measured
  static STEP = 0.01; // of the time axis
  static TRAINING_MS = 11; // in each frame

  /** `redraw()` is called whenever there is something new to see. */
  constructor(redraw) {
    this.redraw = redraw;
    this.time = Infinity; // which is the end of any axis. Before any training, the theory's whole run shows.
    this.goal = null; // the time that is being played to
    this.end = 0;
    this.stills = matchMedia("(prefers-reduced-motion: reduce)");

    this.playButton = button("Play", () => (this.playing ? this.stopAt(this.time) : this.play()));
    this.playButton.className = "pg-play";
    this.stepButton = button("Step", () => this.step());
    this.scrubber = html("input", { type: "range", max: Player.STOPS, "aria-label": "time" });
    this.scrubber.oninput = () => this.stopAt((this.scrubber.value / Player.STOPS) * this.end);
    this.clock = html("span", { className: "pg-clock" });
    const buttons = [this.playButton, this.stepButton, button("Reset", () => this.reset())];
    this.node = html("div", { className: "pg-player" }, ...buttons, this.scrubber, this.clock);
  }

  get playing() {
    return this.goal === Infinity;
  }

  /** Forget the networks, because the settings have changed. A play starts again at the next `load`. */
  unload() {
    this.task = this.training = this.began = null;
    if (this.playing) this.time = 0;
    else this.goal = null;
  }

  /** The axis may still grow until it is `final`, and the networks need not wait for that. */
  load(task, end, final) {
    Object.assign(this, { task, end, final });
  }

  /** Go to the end of the axis, unless the networks are playing. */
  showAll() {
    if (!this.playing) this.time = Infinity;
  }

  /** Whether the networks have been trained as far as the present. */
  get caughtUp() {
    return this.training?.reached(Math.min(this.time, this.end)) ?? false;
  }

  /** How long a play has yet to go, at its pace so far. */
  get secondsLeft() {
    if (!this.playing || !this.began) return 0;
    const seconds = (performance.now() - this.began.clock) / 1000;
    return seconds < 1 ? 0 : (seconds * (this.end - this.time)) / (this.time - this.began.time);
  }

  /** Go on from the present, or from where the networks are if they have yet to get there. */
  play() {
    if (!this.caughtUp) this.time = this.training?.time ?? 0;
    else if (this.time >= this.end) this.time = 0;
    this.playTo(Infinity);
  }

  /** Ahead of the networks, there is only the theory to step through. */
  step() {
    if (this.time >= this.end) return;
    const goal = (this.playing ? this.time : (this.goal ?? this.time)) + Player.STEP * this.end;
    if (this.time === 0 || this.caughtUp) this.playTo(goal);
    else this.stopAt(goal);
  }

  reset() {
    this.training = null;
    this.stopAt(0);
  }

  stopAt(time) {
    [this.goal, this.time] = [null, time > (1 - 1e-9) * this.end ? Infinity : time];
    this.redraw();
  }

  playTo(goal) {
    [this.goal, this.began] = [goal, null];
    cancelAnimationFrame(this.frame);
    let [last, drawn] = [performance.now(), -Infinity];
    const tick = () => {
      if (this.goal === null) return;
      this.frame = requestAnimationFrame(tick);
      const now = performance.now();
      const [elapsed, stop] = [now - last, Math.min(this.goal, this.end)];
      last = now;
      if (!this.task) return;
      // A hidden tab gets no frames, which says nothing of the pace.
      if (!this.began || elapsed > 2000) this.began = { clock: now, time: this.time };
      const share = Math.min(elapsed, 100) / (1000 * Player.SECONDS);
      const wanted = Math.min(stop, this.time + share * this.end);
      this.training ??= new Training(this.task);
      this.training.advance(wanted, this.end / Player.STOPS, Player.TRAINING_MS);
      this.time = this.training.reached(wanted) ? wanted : this.training.time;
      if (this.time >= stop && (this.final || !this.playing)) return this.stopAt(stop);
      // Drawing takes time from training. For reduced motion, there is a still picture each second.
      if (now - drawn < (this.stills.matches ? 1000 : 30)) return;
      this.redraw();
      drawn = performance.now();
    };
    this.frame = requestAnimationFrame(tick);
    this.redraw();
  }

  show(time, end, model) {
    this.playButton.textContent = this.playing ? "Pause" : "Play";
    this.stepButton.setAttribute("aria-disabled", time >= end); // `disabled` would drop the focus
    this.scrubber.value = Math.round((time / end) * Player.STOPS);
    this.clock.textContent = `${model === "rbf" ? "P" : "α"} = ${Charts.formatted(time, 3)}`;
    this.scrubber.setAttribute("aria-valuetext", this.clock.textContent);
  }
}
