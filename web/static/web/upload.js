// Sends a dataset with a progress bar. Several files go as one tar, which keeps their folders.

import { tar } from "./tar.js";

const form = document.querySelector("#dataset");
const [refusal, bar, button] = ["#refusal", "progress", "button"].map((one) => form.querySelector(one));
const { folder, files, place, labels } = form.elements;
const sources = [folder, files, place].filter(Boolean);

function refuse(message) {
  refusal.textContent = message;
  refusal.hidden = !message;
  bar.hidden = true;
  button.disabled = false;
}

// Tools keep their own copies of a dataset in hidden folders, such as .git and .cache.
// Zarr keeps its description in hidden files.
const isVisible = (file) => !/\/\.(?!z(array|group|attrs)$)/.test(file.webkitRelativePath);

function upload() {
  const chosen = [...[...folder.files].filter(isVisible), ...files.files];
  const top = chosen[0]?.webkitRelativePath.split("/")[0];
  if (!top && chosen.length < 2) return chosen[0];
  return new File([tar(chosen)], `${top || `${chosen.length} files`}.tar`);
}

for (const source of sources) {
  source.addEventListener("input", () => {
    for (const other of sources) if (other !== source) other.value = "";
    refuse("");
  });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = new FormData(form);
  const file = upload();
  if (file) body.set("files", file);
  const size = (file?.size ?? 0) + (labels.files[0]?.size ?? 0);
  if (size > form.dataset.limitMb * 1e6) return refuse(form.dataset.tooLarge);

  // fetch reports no progress of an upload.
  const request = new XMLHttpRequest();
  request.open("POST", location.pathname);
  request.setRequestHeader("Accept", "application/json");
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.onloadend = () => {
    if (request.response?.next) return location.assign(request.response.next);
    if (request.status === 413) return refuse(form.dataset.tooLarge);
    refuse(request.response?.error ?? "The upload did not arrive. Check that you are connected and still logged in, and try again.");
  };
  refuse("");
  button.disabled = true;
  bar.hidden = false;
  request.send(body);
});
