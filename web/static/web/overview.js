import "./late.js";

const picker = document.querySelector("#scope select");
picker?.addEventListener("change", () => picker.form.requestSubmit());
