// An episode's advice, with an editor if it has an annotation.

import { Correction } from "./correction.js";
import { openPlayer, readData } from "./player.js";
import { showSaving } from "./saving.js";
import { SpanEditor } from "./span-editor.js";

const { player, mark, keys } = openPlayer();
const annotation = readData("editor-data");

if (annotation) {
  const footer = document.getElementById("saving");
  const correction = new Correction(annotation, footer.dataset);
  keys.Correct = new SpanEditor(correction, annotation.fields, player, mark).bindings;
  showSaving(correction, footer);
}
