// The episode grid: a select filters at once, and ticks are counted.

const filters = document.getElementById("filters");
filters.addEventListener("change", ({ target }) => target.matches("select") && filters.submit());
filters.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

const ticks = document.getElementById("ticks");
if (ticks) {
  const boxes = [...ticks.querySelectorAll("[name=episode]")];
  const button = ticks.querySelector("[value=ticked]");
  const count = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    button.disabled = !ticked;
    button.textContent = ticked ? `Decide ${ticked} ticked…` : "Decide ticked…";
  };
  ticks.addEventListener("change", ({ target }) => {
    if (target.id === "tick-page") for (const box of boxes) box.checked = target.checked;
    count();
  });
  addEventListener("pageshow", count);
  count();
}
