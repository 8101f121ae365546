import { options, render } from "preact";
import { App } from "./views/App.tsx";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/start.css";
import "./styles/workspace.css";
import "./styles/tables.css";
import "./styles/charts.css";
import "./styles/phone.css";

// Effects follow their render at once. After a paint, they would miss or undo what the user did.
options.requestAnimationFrame = (runEffects) => queueMicrotask(runEffects);

const root = document.getElementById("app");
if (root) render(<App />, root);
