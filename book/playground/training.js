// Several networks of sgd.js in training side by side, a little at a time so that the page stays alive.
/* global equations, Sgd */
/* exported Training */
class Training {
  constructor(task) {
    this.examplesPerTime = task.model === "rbf" ? 1 : task.N;
    this.batch = Math.ceil(2e4 / (task.N * (task.K + task.M) * task.runs)); // between looks at the clock
    this.error = equations(task).error;
    this.networks = Array.from({ length: task.runs }, (_, run) => Sgd.network(task, 1000 * task.seed + run));
    this.examples = 0;
    /** For each network, its rows of time, error and state so far. */
    this.runs = this.networks.map((network) => [this.measured(network)]);
  }

  get time() {
    return this.examples / this.examplesPerTime;
  }

  reached(time) {
    return this.examples >= Math.round(time * this.examplesPerTime);
  }

  measured(network) {
    const state = network.state();
    return { time: this.time, error: this.error(state), state };
  }

  /** Train until `time`, or for about `milliseconds`, and keep a row at each multiple of `spacing`. */
  advance(time, spacing, milliseconds = Infinity) {
    const deadline = performance.now() + milliseconds;
    const [last, stride] = [Math.round(time * this.examplesPerTime), spacing * this.examplesPerTime];
    while (this.examples < last) {
      const due = Math.ceil(Math.ceil((this.examples + 1e-3) / stride) * stride - 1e-6);
      const count = Math.min(Math.min(due, last) - this.examples, this.batch);
      for (const network of this.networks) for (let example = 0; example < count; example++) network.step();
      this.examples += count;
      if (this.examples === due) this.networks.forEach((one, run) => this.runs[run].push(this.measured(one)));
      if (performance.now() > deadline) return;
    }
  }

  /** Each network's rows up to `time`. They end with the present, as the next row may be far off. */
  rowsUntil(time) {
    const seen = (row) => row.time <= time + 0.5 / this.examplesPerTime;
    return this.runs.map((rows, run) => {
      const isBetween = seen(this) && this.time > rows.at(-1).time;
      return isBetween ? [...rows, this.measured(this.networks[run])] : rows.filter(seen);
    });
  }
}
