// Keeps an episode's cameras in step, and jumps to the failure that is clicked.

// Wider than a seek's own error, so that cameras do not correct each other for ever.
const DRIFT_S = 0.1;

for (const player of document.querySelectorAll("[data-player]")) {
  const videos = [...player.querySelectorAll("video")];
  let leader = videos[0];

  const follow = ({ target }) => {
    if (target !== leader) return;
    for (const video of videos.filter((other) => other !== leader)) {
      const time = Math.min(leader.currentTime, video.duration || Infinity);
      if (Math.abs(video.currentTime - time) > (leader.paused ? 0 : DRIFT_S)) video.currentTime = time;
      video.playbackRate = leader.playbackRate;
      if (leader.paused) video.pause();
      // A camera that does not play must not stop the others.
      else if (!video.ended) video.play().catch(() => {});
    }
  };

  for (const video of videos) {
    // A browser's own controls swallow clicks, so the camera under the pointer leads.
    for (const name of ["pointerenter", "focus"]) video.addEventListener(name, () => (leader = video));
    for (const name of ["play", "pause", "seeked", "ratechange"]) video.addEventListener(name, follow);
  }

  for (const button of player.querySelectorAll("[data-seek]")) {
    button.addEventListener("click", () => {
      for (const video of videos) video.currentTime = Number(button.dataset.seek);
    });
  }
}
