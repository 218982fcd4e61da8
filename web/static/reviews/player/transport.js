import { button, h } from "../dom.js";
import { interval } from "../words.js";

/** The buttons and read-outs between the cameras and the timeline. */
export function transport(player) {
  const { playhead, stage } = player;
  const icon = (label, name, action) =>
    button(label, null, action, { title: name, "aria-label": name });
  const play = icon("", "Play or pause (Space)", () => playhead.toggle());
  const [clock, frame, speed, selected] = [
    h("b"),
    h("span.frame.quiet"),
    h("span.speed"),
    h("span.selected.grow"),
  ];
  const loop = button("Loop", "R", () => player.toggleLoop());
  const write = (element, text) => element.textContent === text || (element.textContent = text);

  const draw = () => {
    const frames = stage.lead?.frames;
    const mark = player.selected;
    play.dataset.playing = playhead.rate !== 0;
    write(clock, `${playhead.time.toFixed(2)} / ${playhead.duration.toFixed(2)} s`);
    write(frame, frames ? `frame ${frames.at(playhead.time)} / ${frames.last}` : "");
    write(speed, `${playhead.rate || playhead.speed}×`);
    write(selected, mark ? `${mark.label}, ${interval(mark.start, mark.end)}` : "");
    loop.ariaPressed = Boolean(playhead.loop);
  };
  playhead.addEventListener("move", draw);
  player.addEventListener("select", draw);
  draw();

  return h(
    ".transport",
    {},
    icon("‹", "One frame back (←)", () => playhead.step(-1)),
    play,
    icon("›", "One frame on (→)", () => playhead.step(1)),
    clock,
    frame,
    selected,
    icon("−", "Slower (-)", () => playhead.changeSpeed(-1)),
    speed,
    icon("+", "Faster (=)", () => playhead.changeSpeed(1)),
    loop,
    stage.cameras.length > 1 && button("Camera", "C", () => stage.enlargeNext()),
  );
}
