// Copies a release's statement. A page that is not on HTTPS has no clipboard, so there it is selected.

for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", async () => {
    const words = document.getElementById(button.dataset.copies);
    try {
      await navigator.clipboard.writeText(words.textContent);
      button.textContent = "Copied";
    } catch {
      words.closest("details").open = true;
      getSelection().selectAllChildren(words);
      button.textContent = "Selected: now copy it";
    }
  });
}
