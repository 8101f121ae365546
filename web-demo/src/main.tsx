import { render } from "preact";
import { App } from "./views/App.tsx";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/panes.css";

const root = document.getElementById("app");
if (root) render(<App />, root);
