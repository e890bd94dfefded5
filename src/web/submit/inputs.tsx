// A workflow's inputs, each with the control that its type calls for.
import type {JSX} from 'preact';
import {useState} from 'preact/hooks';
import type {Input} from '../api/workflows';

/** Inputs are read from their form when it is sent, so only these names tie the two together. */
const fieldName = (input: Input): string => `input.${input.name}`;

function Control({input}: {input: Input}): JSX.Element {
  const {type, required, options} = input;
  const name = fieldName(input), preset = input.default ?? '';
  const [chosen, choose] = useState(options.includes(preset) ? preset : options[0]);
  if (type === 'boolean') return <input type="checkbox" name={name} defaultChecked={preset === 'true'}/>;
  if (type === 'choice') {
    return (
      <select name={name} value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
        {options.map((option) => <option key={option} value={option}>{option}</option>)}
      </select>
    );
  }
  if (type === 'number') return <input type="number" step="any" name={name} defaultValue={preset} required={required}/>;
  return <input type="text" name={name} defaultValue={preset} required={required}/>;
}

export function InputFields({inputs}: {inputs: Input[]}): JSX.Element {
  return (
    <>
      {inputs.map((input) => (
        <label key={JSON.stringify(input)} class={input.type === 'boolean' ? 'stacked switch' : 'stacked'}>
          <span>{input.name}{input.required && <span class="muted"> (required)</span>}</span>
          <Control input={input}/>
          {input.description && <small class="muted">{input.description}</small>}
        </label>
      ))}
    </>
  );
}

/** Those that were left empty are left out, and so get their defaults. */
export function inputValues(form: HTMLFormElement, inputs: Input[]): [name: string, value: string][] {
  const data = new FormData(form);
  return inputs.flatMap((input): [string, string][] => {
    const value = data.get(fieldName(input));
    if (input.type === 'boolean') return [[input.name, String(value !== null)]];
    return typeof value === 'string' && value !== '' ? [[input.name, value]] : [];
  });
}
