import { createRoot } from 'react-dom/client';
import { ThemeButton } from '../parts/theme-button.tsx';
import '../style/index.css';
import { Lab } from './lab.tsx';

createRoot(document.getElementById('root') as HTMLElement).render(
  <>
    <header className="top">
      <span className="brand">AEGIS</span>
      <div className="account">
        <ThemeButton />
      </div>
    </header>
    <main>
      <Lab />
    </main>
  </>,
);
