// A dataset's plot: fetches more detail for each zoom, and hands a dragged stretch to the marking form.
(async () => {
  const plot = document.getElementById("signals");
  const showAll = document.getElementById("show-all");
  let range = ["", ""];
  let latest;

  const tool = () => document.querySelector("[name=tool]:checked")?.value ?? "zoom";

  const fields = () => ["start", "end"].map((end) => document.getElementById(`id_stretch-${end}`));

  // The stretch in the form, shaded across every panel.
  function shapes() {
    const [x0, x1] = fields().map((field) => field?.value);
    const band = { type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, fillcolor: "#e8710a", opacity: 0.25, line: { width: 0 } };
    return x0 && x1 ? [band] : [];
  }

  async function refresh() {
    plot.ariaBusy = "true";
    const query = new URLSearchParams({ start: range[0], end: range[1] });
    const request = (latest = fetch(`${plot.dataset.url}&${query}`));
    const spec = await request.then((response) => response.ok && response.json()).catch(() => false);
    if (request !== latest) return;
    if (!spec) {
      plot.ariaBusy = "false";
      return notify("The plot could not be loaded. Reload the page to try again.");
    }
    Object.assign(spec.layout, { dragmode: tool(), selectdirection: "h", shapes: shapes() });
    if (range[0] !== "") spec.layout.xaxis.range = [...range];
    await plots.draw(plot, spec, { doubleClick: "autosize", modeBarButtonsToRemove: ["lasso2d", "select2d", "resetScale2d"] });
    if (request !== latest) return;
    plot.dataset.range = range.join("/");
    showAll.hidden = range[0] === "";
    plot.ariaBusy = "false";
  }

  plots.load();
  await refresh();

  plot.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.startsWith("xaxis."))) return;
    range = change["xaxis.autorange"] ? ["", ""] : [...plot.layout.xaxis.range];
    refresh();
  });

  plot.on("plotly_selected", (selection) => {
    if (!selection?.range) return;
    rounded(selection.range.x).forEach((value, end) => (fields()[end].value = value));
    Plotly.relayout(plot, { selections: [], shapes: shapes() });
    for (const way of document.querySelectorAll("#marking details")) way.open = way.id === "by-dragging";
    document.getElementById("id_stretch-name").focus({ preventScroll: true });
  });

  // Drop the digits that are far finer than a drag can be.
  function rounded([start, end]) {
    if (typeof start === "number") {
      const digits = Math.max(0, 3 - Math.floor(Math.log10(Math.abs(end - start) || 1)));
      return [start, end].map((value) => Number(value.toFixed(digits)));
    }
    const long = Date.parse(`${end.replace(" ", "T")}Z`) - Date.parse(`${start.replace(" ", "T")}Z`) > 600e3;
    return [start, end].map((value) => (long ? value.split(".")[0] : value));
  }

  document.addEventListener("change", ({ target }) => {
    if (target.name === "tool") Plotly.relayout(plot, { dragmode: tool() });
    if (fields().includes(target)) Plotly.relayout(plot, { shapes: shapes() });
  });
  document.addEventListener("click", ({ target }) => target.matches("#by-dragging:not([open]) summary") && document.querySelector("[name=tool][value=select]").click());
  showAll.addEventListener("click", () => {
    range = ["", ""];
    refresh();
  });
  document.addEventListener("modeschange", refresh);
})();
