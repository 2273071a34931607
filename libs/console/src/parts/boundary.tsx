import { Component, type ReactNode } from 'react';
import { Problem } from './notices.tsx';

/** A page that cannot be drawn leaves the others, and so the freeze, within reach. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Problem error={error} lead="This page failed" /> : this.props.children;
  }
}
