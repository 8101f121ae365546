import { init, open } from "recordscope";

const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
const pickedFiles = () => [...document.querySelector("input").files];

/** Runs a task of worker.js on the picked files. */
window.inWorker = (task) =>
  new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data.error ? reject(data.error) : resolve(data.result));
    worker.postMessage({ task, files: pickedFiles() });
  });

window.openOnMainThread = async () => {
  await init();
  open(pickedFiles()[0]);
};
