// Behaviour that markup asks for by attribute, since the content security policy allows no inline script.

// data-confirm="Question?" on a form or its button asks before sending; with data-confirm-if="selector", only if that matches.
document.addEventListener("submit", (event) => {
  const { confirm: question, confirmIf = "*" } = { ...event.target.dataset, ...event.submitter?.dataset };
  if (question && event.target.querySelector(confirmIf) && !confirm(question)) event.preventDefault();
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

// Says, at the top of the page, that something failed out of sight.
function notify(text) {
  document.getElementById("notice")?.remove();
  const notice = Object.assign(document.createElement("div"), { id: "notice", className: "alert alert-danger", role: "alert", textContent: text });
  document.getElementById("main").prepend(notice);
}
document.addEventListener("htmx:sendError", () => notify("The server cannot be reached."));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => notify(`The server refused that: ${xhr.status} ${xhr.statusText}.`));
document.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && document.getElementById("notice")?.remove());

// A session that has ended leads to the sign-in page, which must not be swapped into part of this one.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (!new URL(event.detail.xhr.responseURL).searchParams.has("next")) return;
  event.preventDefault();
  location.reload();
});

// data-upload-limit="bytes" on a form refuses larger files before they are sent, and fills its <progress>.
document.addEventListener("change", ({ target }) => {
  const limit = Number(target.form?.dataset.uploadLimit);
  if (!limit || !target.files) return;
  const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
  target.setCustomValidity(size > limit ? `One upload can carry ${Math.floor(limit / 2 ** 20)} MiB; this is ${Math.ceil(size / 2 ** 20)} MiB.` : "");
  target.reportValidity();
});
document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.matches("[data-upload-limit]") && target.querySelector("progress");
  if (bar && detail.total) bar.value = detail.loaded / detail.total;
});

// A drop zone lists its files.
document.addEventListener("change", ({ target }) => {
  const list = target.closest(".drop")?.querySelector("output");
  list?.replaceChildren(...[...target.files].map((file) => Object.assign(document.createElement("span"), { className: "tag busy", textContent: file.name })));
});

// Among tick boxes of one name, Shift extends a tick from the last. data-unticks="name" clears the same value there.
{
  let last;
  document.addEventListener("click", (event) => {
    const box = event.target;
    if (!box.matches(".choices [type=checkbox]")) return;
    const boxes = [...box.closest(".choices").querySelectorAll("input")];
    const ends = [boxes.indexOf(box), boxes.indexOf(event.shiftKey && boxes.includes(last) ? last : box)];
    const rivals = [...document.getElementsByName(box.dataset.unticks)];
    for (const each of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) {
      each.checked = box.checked;
      if (each.checked) rivals.filter((rival) => rival.value === each.value).forEach((rival) => (rival.checked = false));
    }
    last = box;
  });
}
