import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import { SessionGate } from './session/session-gate.tsx';
import './style/index.css';

createRoot(document.getElementById('root') as HTMLElement).render(
  <SessionGate>
    <App />
  </SessionGate>,
);
