import {
  useEffect,
  useId,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
  type SubmitEvent,
} from 'react';
import { useAction } from '../data/use-action.ts';
import { Problem } from './notices.tsx';

/** A form's text fields, trimmed, without the empty ones. */
export type Fields = Record<string, string | undefined>;

export function fieldsOf(form: HTMLFormElement): Fields {
  return Object.fromEntries(
    [...new FormData(form)].flatMap(([name, value]) =>
      typeof value === 'string' && value.trim() ? [[name, value.trim()]] : [],
    ),
  );
}

export function onSubmit(
  handle: (fields: Fields, form: HTMLFormElement) => void,
): (event: SubmitEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    event.stopPropagation();
    handle(fieldsOf(event.currentTarget), event.currentTarget);
  };
}

export function Field({ label, ...input }: { label: string } & ComponentProps<'input'>): ReactNode {
  return (
    <label className={input.type === 'checkbox' ? 'check' : 'field'}>
      <span>{label}</span>
      <input autoComplete="off" autoCapitalize="none" spellCheck={false} {...input} />
    </label>
  );
}

export function ReasonField(): ReactNode {
  return <Field label="Reason (recorded for good)" name="reason" maxLength={500} />;
}

interface AskProps {
  title: ReactNode;
  /** The word on the button that signs. */
  confirm: string;
  isGrave?: boolean;
  act: (fields: Fields, form: HTMLFormElement) => Promise<unknown>;
  children: ReactNode;
}

/** A button that asks before it acts. A refusal stays in the dialog, with all that was typed. */
export function Ask({
  label,
  disabled,
  ...dialog
}: AskProps & { label: string; disabled?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        className={dialog.isGrave ? 'danger' : undefined}
        disabled={disabled}
        title={disabled ? 'Your role does not allow this' : undefined}
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {isOpen && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

function Dialog(props: AskProps & { onClose: () => void }): ReactNode {
  const { title, confirm, isGrave, act, children, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const close = (): void => dialog.current?.close();
  const action = useAction((fields: Fields, form: HTMLFormElement) =>
    act(fields, form).then(close),
  );
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={titleId}>
      <form onSubmit={onSubmit(action.run)}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Problem error={action.error} />
        <footer>
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button className={isGrave ? 'primary danger' : 'primary'} disabled={action.isBusy}>
            {confirm}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
