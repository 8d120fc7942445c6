// Behaviour that markup asks for by attribute, since the content security policy allows no inline script.

// data-confirm="Question?" on a form or its button asks before sending.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// data-autosubmit on a field or form sends the form when a value changes.
document.addEventListener("change", (event) => {
  if (event.target.closest("[data-autosubmit]")) event.target.form.requestSubmit();
});

// data-copy="text" on a button copies the text.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!navigator.clipboard) return prompt("Copy this:", button.dataset.copy);
  await navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = "Copied";
});
