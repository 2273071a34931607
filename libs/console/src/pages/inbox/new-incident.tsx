import type { ReactNode } from 'react';
import { Ask, Field, type Fields } from '../../parts/forms.tsx';
import { go } from '../../route.ts';
import { useMay, useSession } from '../../session/session.ts';

export function NewIncident(): ReactNode {
  const { client } = useSession();
  const assess = async ({ report, place }: Fields, form: HTMLFormElement): Promise<void> => {
    const file = new FormData(form).get('file') as File;
    const hasFile = file.name !== '';
    if (hasFile === (report !== undefined))
      throw new Error('give either a file or a written report');
    const { id } = await client.cases.report(report ?? (await file.bytes()), { place });
    go(`inbox/case/${id}`);
  };
  return (
    <Ask
      label="New incident"
      title="Have the swarm assess an incident"
      confirm="Assess"
      disabled={!useMay('assess')}
      act={assess}
    >
      <Field label="A JPEG, PNG or WebP image, or a text file" name="file" type="file" />
      <label className="field">
        <span>Or a written report</span>
        <textarea name="report" rows={4} />
      </label>
      <Field label="Place (optional)" name="place" maxLength={200} />
    </Ask>
  );
}
