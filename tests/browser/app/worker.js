import { init, open } from "recordscope";
import { batchLines } from "../../js/lines.js";

const tasks = {
  async lines(files) {
    const lines = {};
    for (const file of files) lines[file.name] = await batchLines(open(file));
    return lines;
  },

  positions([file]) {
    const log = open(file, { onError: "skip" });
    return Array.from(log.batches(), (batch) => batch.position);
  },
};

self.onmessage = async ({ data }) => {
  try {
    await init();
    self.postMessage({ result: await tasks[data.task](data.files) });
  } catch (error) {
    self.postMessage({ error });
  }
};
