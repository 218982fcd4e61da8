const PAN = 0.15;

/** The player's keys. `player()` gives whichever is on screen. */
export function playerBindings(player) {
  const head = () => player().playhead;
  const step = (by) => () => head().step(by);
  const leap = (by) => () => head().leap(by);
  const zoom = (factor) => () => player().stage.inFocus.forEach((camera) => camera.zoom(factor));
  const pan = (x, y) => () => player().stage.inFocus.forEach((camera) => camera.pan(x, y));
  const toggle = (name) => () => player().element.classList.toggle(name);
  return {
    Play: [
      { shown: ["Space"], does: "Play or pause", keys: { space: () => head().toggle() } },
      {
        shown: ["J", "K", "L"],
        does: "Shuttle back, pause, forward",
        keys: { j: () => head().shuttle(-1), k: () => head().pause(), l: () => head().shuttle(1) },
      },
      {
        shown: ["←", "→", ",", "."],
        does: "One frame",
        keys: { arrowleft: step(-1), arrowright: step(1), ",": step(-1), ".": step(1) },
      },
      {
        shown: ["Shift", "←", "→"],
        does: "One second",
        keys: {
          "shift+arrowleft": leap(-1),
          "shift+arrowright": leap(1),
          "shift+,": leap(-1),
          "shift+.": leap(1),
        },
      },
      {
        shown: ["Home", "End"],
        does: "First or last frame",
        keys: { home: step(-Infinity), end: step(Infinity) },
      },
      {
        shown: ["↑", "↓"],
        does: "Previous or next flag, event, caption or failure",
        keys: { arrowup: () => player().jump(-1), arrowdown: () => player().jump(1) },
      },
      {
        shown: ["-", "="],
        does: "Slower or faster, 0.1× to 4×",
        keys: {
          "-": () => head().changeSpeed(-1),
          "=": () => head().changeSpeed(1),
          "+": () => head().changeSpeed(1),
        },
      },
      {
        shown: ["R"],
        does: "Loop the range or the selection",
        keys: { r: () => player().toggleLoop() },
      },
    ],
    Look: [
      {
        shown: ["C"],
        does: "Enlarge each camera in turn",
        keys: { c: () => player().stage.enlargeNext() },
      },
      {
        shown: ["Z"],
        does: "Zoom the picture; out with Shift",
        keys: { z: zoom(1.5), "shift+z": zoom(1 / 1.5) },
      },
      {
        shown: ["Alt", "←", "→", "↑", "↓"],
        does: "Pan the picture",
        keys: {
          "alt+arrowleft": pan(PAN, 0),
          "alt+arrowright": pan(-PAN, 0),
          "alt+arrowup": pan(0, PAN),
          "alt+arrowdown": pan(0, -PAN),
        },
      },
      {
        shown: ["X"],
        does: "Zoom the timeline; out with Shift",
        keys: { x: () => head().zoom(2), "shift+x": () => head().zoom(0.5) },
      },
      { shown: ["0"], does: "Reset both zooms", keys: { 0: () => player().resetZoom() } },
      { shown: ["G"], does: "Hide or show plots", keys: { g: toggle("no-plots") } },
      {
        shown: ["H"],
        does: "Hide or show tracks: left is dashed, right solid, low confidence hollow",
        keys: { h: toggle("no-tracks") },
      },
    ],
  };
}
