// npm run docs
import { writeFileSync } from "node:fs";
import { OPTIONS_PAGE, optionsPage } from "./options-page.js";

writeFileSync(OPTIONS_PAGE, optionsPage());
