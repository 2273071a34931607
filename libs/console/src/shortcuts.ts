import { useEffect } from 'react';
import { go } from './route.ts';

/** Keys only move about. None signs anything. */
export function useShortcuts(pages: readonly string[]): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest('input, textarea, select, dialog');
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const page = pages[Number(event.key) - 1];
      if (page) go(page);
      else if (event.key === 'j' || event.key === 'k') moveAmongRows(event.key === 'j' ? 1 : -1);
      else if (event.key === '/') document.querySelector<HTMLElement>('main input')?.focus();
      else return;
      event.preventDefault();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [pages]);
}

function moveAmongRows(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('a.row-link')];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
}
