// Light or dark, as the system has it until the user chooses.

const KEY: string = "anml.theme";

export function followTheme(control: HTMLElement): void {
  const system: MediaQueryList = matchMedia("(prefers-color-scheme: dark)");
  let chosen: string | null = null;
  const show = (): void => {
    const isDark: boolean = chosen === null ? system.matches : chosen === "dark";
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    control.textContent = isDark ? "Light" : "Dark";
  };
  // Without storage, a choice lasts as long as the page.
  const withStorage = (use: () => void): void => {
    try {
      use();
    } catch {
      return;
    }
  };
  withStorage(() => (chosen = localStorage.getItem(KEY)));
  system.addEventListener("change", show);
  control.addEventListener("click", () => {
    const other: string = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    chosen = other;
    withStorage(() => {
      localStorage.setItem(KEY, other);
    });
    show();
  });
  show();
}
