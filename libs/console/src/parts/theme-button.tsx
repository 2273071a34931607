import type { ReactNode } from 'react';

/** The system's scheme holds until this is pressed, and again at the next load. */
export function ThemeButton(): ReactNode {
  const flip = (): void => {
    const { style } = document.documentElement;
    const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
    style.colorScheme = style.colorScheme ? '' : other;
  };
  return (
    <button className="quiet wide" onClick={flip} aria-label="Switch between light and dark">
      Theme
    </button>
  );
}
