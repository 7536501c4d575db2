import { createRoot } from "react-dom/client";

import "./shell/theme.css";
import "./parts/parts.css";
import { App } from "./shell/App";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
