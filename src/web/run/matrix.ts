// A run's matrices: their axes, and what their failures have in common.
import type {Job, Matrix} from '../api/runs';
import {groupBy, unique} from '../lib/collections';
import {isFailure} from '../lib/states';

export interface MatrixLeg {
  job: Job;
  values: Map<string, string>;
}

export interface Axis {
  name: string;
  /** In the file's order. */
  values: string[];
}

export interface JobMatrix {
  /** Tells it from the run's other jobs, through any calls of workflows. */
  id: string;
  title: string;
  legs: MatrixLeg[];
  /** Those on which the legs differ. */
  axes: Axis[];
}

/** The value of an axis that a leg lacks, as one from `include` may. */
const UNSET = '(none)';

export const valueOn = (leg: MatrixLeg, axis: string): string => leg.values.get(axis) ?? UNSET;

/** An object's members are axes of their own, such as `host.arch`. */
function flatten(matrix: Matrix, prefix = ''): [axis: string, value: string][] {
  return Object.entries(matrix).flatMap(([name, value]): [string, string][] => {
    if (value && typeof value === 'object' && !Array.isArray(value)) {
      return flatten(value as Matrix, `${prefix}${name}.`);
    }
    return [[prefix + name, typeof value === 'string' ? value || '""' : JSON.stringify(value)]];
  });
}

/** An identity without its last matrix: `ci.yml/build[py="3.9"]` gives `ci.yml/build`. */
function familyOf({identity, key}: Job): string {
  const end = identity.lastIndexOf(`/${key}[`);
  return end < 0 ? identity : identity.slice(0, end + 1 + key.length);
}

/** Jobs with one leg come back in `others`. */
export function matricesOf(jobs: Job[]): {matrices: JobMatrix[]; others: Job[]} {
  const families = [...groupBy(jobs, familyOf)].map(([id, members]): JobMatrix => {
    const legs = members.map((job) => ({job, values: new Map(flatten(job.matrix))}));
    const axes = unique(legs.flatMap((leg) => [...leg.values.keys()]))
      .map((name) => ({name, values: unique(legs.map((leg) => valueOn(leg, name)))}))
      .filter((axis) => axis.values.length > 1);
    return {id, title: id.slice(id.indexOf('/') + 1), legs, axes};
  });
  return {
    matrices: families.filter(({axes}) => axes.length > 0),
    others: families.filter(({axes}) => axes.length === 0).flatMap(({legs}) => legs.map((leg) => leg.job)),
  };
}

/** Those of `axes` that tell legs apart which `known` and the ones before them do not. */
export function tellingAxes(legs: MatrixLeg[], axes: Axis[], known: Axis[] = []): Axis[] {
  const kinds = (by: Axis[]): number =>
    new Set(legs.map((leg) => JSON.stringify(by.map(({name}) => valueOn(leg, name))))).size;
  const telling: Axis[] = [];
  for (const axis of axes) {
    if (kinds([...known, ...telling, axis]) > kinds([...known, ...telling])) telling.push(axis);
  }
  return telling;
}

export type Condition = [axis: string, value: string];

export interface Suspect {
  conditions: Condition[];
  /** Of the legs that meet them. */
  failed: number;
  passed: number;
  allFailures: number;
}

const meeting = (legs: MatrixLeg[], conditions: Condition[]): number =>
  legs.filter((leg) => conditions.every(([axis, value]) => valueOn(leg, axis) === value)).length;

/** The fewest values that set the failures apart from the legs that passed; null if none do. */
export function suspectOf({legs, axes}: JobMatrix): Suspect | null {
  const failures = legs.filter((leg) => isFailure(leg.job.conclusion));
  const passes = legs.filter((leg) => leg.job.conclusion === 'success');
  // One failure shares every value with itself.
  if (failures.length < 2 || passes.length === 0) return null;
  const judge = (conditions: Condition[]): Suspect => ({
    conditions,
    failed: meeting(failures, conditions),
    passed: meeting(passes, conditions),
    allFailures: failures.length,
  });
  const singles = axes.flatMap(({name, values}) => values.map((value) => judge([[name, value]])));

  let shared = singles.filter(({failed}) => failed === failures.length).flatMap(({conditions}) => conditions);
  for (const condition of [...shared].reverse()) {
    const rest = shared.filter((other) => other !== condition);
    if (meeting(passes, rest) === meeting(passes, shared)) shared = rest;
  }
  const ofAll = shared.length > 0 ? judge(shared) : null;
  if (ofAll && ofAll.failed >= ofAll.passed) return ofAll;

  // A stray failure elsewhere should not hide a value, or a pair of them, that never passes.
  const explainsMost = ({failed}: Suspect): boolean => failed > failures.length / 2;
  const common = singles.filter(explainsMost);
  const pairs = common.flatMap((a, index) =>
    common.slice(index + 1).map((b) => judge([...a.conditions, ...b.conditions])));
  const hopeless = [...common, ...pairs].filter((suspect) => suspect.passed === 0 && explainsMost(suspect));
  return hopeless.sort((a, b) => b.failed - a.failed)[0] ?? ofAll;
}
