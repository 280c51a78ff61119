// Settings for the reader to paste, with the place where they go.

import { element, name } from "./dom.js";

/** `instruction` comes before the file's name. */
export function settingsBlock({ file }, text, instruction = "Add this to the end of") {
  const where =
    file === null
      ? ["Put this in a file, and start the gateway with ", element("code", "", "--config FILE"), ":"]
      : [`${instruction} `, element("code", "", name(file)), ", which applies without a restart:"];
  return [element("p", "", where), element("pre", "", text)];
}
