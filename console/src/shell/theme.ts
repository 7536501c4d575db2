const STORAGE_KEY = "firn.theme";
const page = document.documentElement.dataset;

// Until the user chooses, the page follows the system.
page.theme = localStorage.getItem(STORAGE_KEY) ?? "";

export function switchTheme(): void {
  const isDark = page.theme ? page.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  page.theme = isDark ? "light" : "dark";
  localStorage.setItem(STORAGE_KEY, page.theme);
}
