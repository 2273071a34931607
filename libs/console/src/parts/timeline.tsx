import { formatTime } from '@aegis/display';
import type { ReactNode } from 'react';
import { Badge, toneOf, type Tone } from './badge.tsx';

export function Timeline({ children }: { children: ReactNode }): ReactNode {
  return <ol className="timeline panel">{children}</ol>;
}

interface StepProps {
  title: string;
  badge?: string;
  tone?: Tone;
  at?: string | undefined;
  children?: ReactNode;
}

export function Step({
  title,
  badge,
  tone = toneOf(badge ?? ''),
  at,
  children,
}: StepProps): ReactNode {
  return (
    <li className={`step ${tone}`}>
      <header>
        <h2>{title}</h2>
        {badge && <Badge of={badge} />}
        {at && (
          <time dateTime={at} title={at}>
            {formatTime(at)}
          </time>
        )}
      </header>
      {children}
    </li>
  );
}
