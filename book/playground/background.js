// Solves tasks in a worker, so that the page never waits. The newest task wins.
/* global equations, integrator, outlook, savedTimes, solve */
/* exported Background */
class Background {
  // A younger run may finish, so that the curve keeps up with a moving slider. An older one is heavy:
  // it reports as it goes, and is dropped for a newer task.
  static QUICK_MS = 350;

  /** `report(task, { rows, ending })` is called with each run. One that is under way has no ending. */
  constructor(report) {
    this.report = report;
    // A page that is opened from disk may not load a worker's script, but may make one.
    const parts = [equations, integrator, outlook, savedTimes, solve, `(${serve})(${Background.QUICK_MS})`];
    this.script = URL.createObjectURL(new Blob([parts.join(";\n")], { type: "text/javascript" }));
    this.replaceWorker();

    function serve(patience) {
      onmessage = ({ data: task }) => {
        const run = solve(task);
        for (let due = performance.now() + patience; ; ) {
          const { value, done } = run.next();
          if (done) return postMessage(value);
          if (performance.now() < due) continue;
          postMessage(value);
          due = performance.now() + patience;
        }
      };
    }
  }

  replaceWorker() {
    this.worker?.terminate();
    const worker = (this.worker = new Worker(this.script));
    this.running = null;
    worker.onerror = () => worker.onmessage({ data: { rows: [], ending: "failed" } });
    worker.onmessage = ({ data: run }) => {
      if (worker !== this.worker) return;
      const task = this.running;
      if (run.ending) {
        this.running = null;
        this.startWaiting();
      }
      if (task) this.report(task, run);
    };
  }

  solve(task) {
    this.waiting = task;
    if (!this.running) return this.startWaiting();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.replaceWorker();
      this.startWaiting();
    }, this.started + Background.QUICK_MS - performance.now());
  }

  startWaiting() {
    clearTimeout(this.timer);
    if (!this.waiting) return;
    [this.running, this.waiting, this.started] = [this.waiting, null, performance.now()];
    this.worker.postMessage(this.running);
  }
}
