// Draws each {% figure %} in the page's theme. Plotly is large, so it is fetched only when a page has a plot.
const plots = (() => {
  const source = document.currentScript.dataset.plotly;
  const config = { responsive: true, displaylogo: false, showSendToCloud: false, modeBarButtonsToRemove: ["lasso2d"] };
  let library;

  const load = () =>
    (library ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: source, onload, onerror })),
    ));

  const css = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

  function template() {
    const line = css("--bs-border-color");
    // No "k" or "µ" after a number, where it could be taken for part of the unit.
    const axis = { gridcolor: css("--grid"), linecolor: line, zerolinecolor: line, automargin: true, exponentformat: "e", minexponent: 6 };
    return {
      layout: {
        font: { family: css("--bs-body-font-family"), size: 12, color: css("--bs-body-color") },
        title: { font: { size: 14 }, x: 0, xref: "paper" },
        colorway: css("--series").split(/\s+/),
        paper_bgcolor: css("--surface"),
        plot_bgcolor: css("--surface"),
        margin: { l: 60, r: 16, t: 40, b: 44 },
        modebar: { bgcolor: css("--surface"), color: css("--bs-secondary-color"), activecolor: css("--accent") },
        hoverlabel: { namelength: -1 },
        xaxis: axis,
        yaxis: axis,
      },
    };
  }

  async function draw(element, { data, layout, frames }, options) {
    await Promise.all([load(), document.fonts.ready]); // Plotly measures its labels once.
    return Plotly.react(element, { data, frames, layout: { ...layout, template: template() }, config: { ...config, ...options } });
  }

  function drawNew() {
    for (const figure of document.querySelectorAll("[data-figure]")) {
      delete figure.dataset.figure;
      draw(figure.lastElementChild, JSON.parse(figure.firstElementChild.textContent));
    }
  }

  const within = (root) => root.querySelectorAll?.(".js-plotly-plot") ?? [];
  const resize = (event) => within(event.target.closest("details") ?? document).forEach((plot) => plot.offsetParent && Plotly.Plots.resize(plot));

  drawNew();
  document.addEventListener("htmx:afterSettle", drawNew);
  document.addEventListener("htmx:beforeCleanupElement", ({ target }) => target.matches?.(".js-plotly-plot") && Plotly.purge(target));
  document.addEventListener("themechange", () => within(document).forEach((plot) => Plotly.relayout(plot, { template: template() })));
  document.addEventListener("toggle", resize, true);
  document.addEventListener("shown.bs.tab", resize);
  return { draw, load };
})();
