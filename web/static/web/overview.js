const picker = document.querySelector("#scope select");
picker?.addEventListener("change", () => picker.form.requestSubmit());

const slot = document.querySelector("[data-stand-outs]");
if (slot) {
  const response = await fetch(slot.dataset.standOuts);
  // A redirect leads to the login page.
  if (response.ok && !response.redirected) slot.outerHTML = await response.text();
}
