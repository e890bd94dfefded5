// A leg's name lists all its values, of which few may set it apart.
import {groupBy} from './collections';

export interface ShortName {
  /** "build", of "build (x86, 3.9, gcc)". */
  job: string;
  /** "3.9, gcc", if all the legs of that job have "x86". Empty for a name without values. */
  values: string;
}

export function shorten(names: string[]): Map<string, ShortName> {
  const legs = names.map((name) => {
    const [, job = name, list] = /^([^(]*) \((.*)\)$/.exec(name) ?? [];
    return {name, job, values: list?.split(', ') ?? []};
  });
  return new Map([...groupBy(legs, (leg) => leg.job).values()].flatMap((own) => {
    const shared = own[0]?.values.map((value, index) => own.every(({values}) => values[index] === value)) ?? [];
    return own.map(({name, job, values}): [string, ShortName] => {
      const telling = values.filter((_, index) => !shared[index]);
      return [name, {job, values: (telling.length > 0 ? telling : values).join(', ')}];
    });
  }));
}

/** Returns what gives any of `names` without the values that all its job's legs have. */
export function shortener(names: string[]): (name: string) => string {
  const known = shorten(names);
  return (name) => {
    const short = known.get(name);
    return short?.values ? `${short.job} (${short.values})` : name;
  };
}
