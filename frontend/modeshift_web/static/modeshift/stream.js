// Redraws one lasting plot from each update of a live page, so that it neither flickers nor loses its zoom.
(() => {
  let drawing = Promise.resolve(); // Plotly fails if a redraw begins before the last has ended.

  function draw() {
    const figure = document.getElementById("stream-figure");
    if (figure) return plots.draw(document.getElementById("stream-plot"), JSON.parse(figure.textContent));
  }

  const redraw = () => (drawing = drawing.then(draw, draw));
  redraw();
  document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "status" && redraw());
})();
