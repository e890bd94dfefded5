import type {JSX} from 'preact';
import {useRef} from 'preact/hooks';
import {useSession} from '../api/session';
import {useKeys} from '../lib/hooks';

const KEYS: [keys: string[], does: string][] = [
  [['/'], 'Filter the view, or search the log'],
  [['n', 'N'], 'Next and previous match in a log'],
  [['e', 'E'], 'Next and previous error in a log'],
  [['Home', 'End'], 'Start and end of a log; the end follows a running job'],
  [['←', '↑', '↓', '→'], 'Move in the grid of commits, or along a chart'],
  [['Enter'], 'Open the cell or the point'],
  [['?'], 'This list'],
];

export function KeysHelp(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = (): void => dialog.current?.showModal();
  useKeys({'?': show});
  return (
    <>
      <button type="button" class="keys" onClick={show}>Keys</button>
      <dialog ref={dialog} aria-label="Keys">
        <div class="section-head">
          <h2>Keys</h2>
          <button type="button" onClick={() => dialog.current?.close()}>Close</button>
        </div>
        <dl>
          {KEYS.map(([keys, does]) => (
            <div key={does}><dt>{keys.map((key) => <kbd key={key}>{key}</kbd>)}</dt><dd>{does}</dd></div>
          ))}
        </dl>
        <p class="muted">Weft {useSession().version}</p>
      </dialog>
    </>
  );
}
