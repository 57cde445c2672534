import { useState } from 'preact/hooks';
import { Icon } from './parts/icon.tsx';

const THEME_KEY = 'spool.theme';
const following = { system: 'light', light: 'dark', dark: 'system' } as const;

const chosen = (): keyof typeof following =>
  (['light', 'dark'] as const).find((name) => name === localStorage.getItem(THEME_KEY)) ?? 'system';

export function applyTheme(): void {
  document.documentElement.dataset.theme = chosen();
}

export function ThemeButton() {
  const [theme, setTheme] = useState(chosen);
  const change = () => {
    localStorage.setItem(THEME_KEY, following[theme]);
    setTheme(following[theme]);
    applyTheme();
  };
  return (
    <button type="button" class="quiet" onClick={change} title={`Theme: ${theme}`}>
      <Icon name={theme} />
    </button>
  );
}
