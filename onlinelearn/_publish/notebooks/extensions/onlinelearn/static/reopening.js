// A JupyterLab extension that keeps widgets alive when a notebook is closed and opened again.
//
// Whoever asks first makes a kernel's widget manager. ipywidgets lets go of its own when the notebook
// closes. But HoloViews' extension asks sooner, through a function that never does, so a reopened
// notebook gets the dead one (https://github.com/holoviz/pyviz_comms/issues/124). We make it wait.
(() => {
  let shared;

  function letWidgetsGoFirst(extension, tracker) {
    const createNew = extension.createNew.bind(extension);
    extension.createNew = (panel, context) => {
      tracker.widgetAdded.connect(async function added(_, newest) {
        if (newest !== panel) return;
        tracker.widgetAdded.disconnect(added);
        await null; // until ipywidgets has had the same signal
        const made = createNew(panel, context);
        panel.disposed.connect(() => made.dispose());
      });
    };
  }

  function activate({ docRegistry }, tracker) {
    const isHoloViews = (extension) => "_docmanager" in extension; // it has no name or token
    function look() {
      const found = [...docRegistry.widgetExtensions("Notebook")].find(isHoloViews);
      if (!found) return;
      docRegistry.changed.disconnect(look);
      letWidgetsGoFirst(found, tracker);
    }
    docRegistry.changed.connect(look);
    look();
  }

  // JupyterLab loads an extension as a container of Module Federation, which needs no build step.
  (window._JUPYTERLAB ??= {}).onlinelearn = {
    init(scope) {
      shared = scope;
    },
    async get() {
      const [notebook] = Object.values(shared["@jupyterlab/notebook"]);
      const { INotebookTracker } = (await notebook.get())();
      const plugin = { id: "onlinelearn:reopening", autoStart: true, requires: [INotebookTracker], activate };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
