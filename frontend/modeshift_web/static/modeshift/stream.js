// Redraws one lasting plot from each update of a live page, so that it neither flickers nor loses its zoom.
function drawStream() {
  const figure = document.getElementById("stream-figure");
  if (figure) plots.draw(document.getElementById("stream-plot"), JSON.parse(figure.textContent));
}
drawStream();
document.addEventListener("htmx:afterSettle", drawStream);
