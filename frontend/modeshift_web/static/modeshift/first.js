// Runs before the first paint, so that a dark page never flashes white.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const apply = () => {
    root.dataset.bsTheme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
    root.classList.toggle("dark-mode", root.dataset.bsTheme === "dark"); // For Swagger UI.
    document.dispatchEvent(new Event("themechange"));
  };
  apply();
  system.addEventListener("change", apply);
  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme-toggle]")) return;
    localStorage.setItem("theme", root.dataset.bsTheme === "dark" ? "light" : "dark");
    apply();
  });

  // Controls take no clicks until the other scripts have run. htmx starts on this same event, so it needs one more turn.
  root.classList.add("loading");
  document.addEventListener("DOMContentLoaded", () => setTimeout(() => root.classList.remove("loading")));
}
