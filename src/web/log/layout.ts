// Which row shows which line, given what is folded. It costs by the number of groups, and not of lines.
import type {Outline, Step} from '../api/runs';
import {partitionPoint} from '../lib/collections';

/** What the reader has opened or closed, by `stepFold` and `groupFold`. */
export type Folds = ReadonlyMap<string, boolean>;

export const stepFold = (step: Step): string => `step ${step.number}`;
export const groupFold = (first: number): string => `group ${first}`;

export interface Row {
  /** For a step's heading, its first line. */
  line: number;
  kind: 'step' | 'group' | 'grouped' | 'plain';
  step?: Step;
  open?: boolean;
}

/** Consecutive rows of one kind, starting with this one. */
interface Stretch extends Row {
  row: number;
}

/** Skipped steps, and those that have not started, have no part of the log. */
export const hasLog = (step: Step): boolean => step.status === 'in_progress' || step.end_line > step.first_line;

export class Layout {
  rows = 0;
  private readonly stretches: Stretch[] = [];
  private readonly steps: Step[];

  constructor(private readonly outline: Outline, steps: Step[], private readonly folds: Folds, unfolded: boolean) {
    this.steps = steps.filter((step) => hasLog(step) && step.first_line <= outline.lines)
      .sort((a, b) => a.first_line - b.first_line);
    this.addLines(0, this.steps[0]?.first_line ?? outline.lines, unfolded);
    this.steps.forEach((step, index) => {
      const open = folds.get(stepFold(step)) ?? true;
      this.add({kind: 'step', line: step.first_line, step, open}, 1);
      if (open) this.addLines(step.first_line, this.steps[index + 1]?.first_line ?? outline.lines, unfolded);
    });
  }

  rowAt(row: number): Row {
    const stretch = this.stretches[partitionPoint(this.stretches, (each) => each.row <= row) - 1];
    return stretch ? {...stretch, line: stretch.line + row - stretch.row} : {kind: 'plain', line: 0};
  }

  /** The row of a line that is not folded away. */
  rowOf(line: number): number {
    const stretch = this.stretches[partitionPoint(this.stretches, (each) => each.line <= line) - 1];
    return stretch ? Math.min(stretch.row + line - stretch.line, this.rows - 1) : 0;
  }

  stepAt(line: number): Step | undefined {
    return this.steps.findLast((step) => step.first_line <= line);
  }

  /** The folds that have to be open for a line to show. */
  foldsAround(line: number): string[] {
    const {groups} = this.outline;
    const step = this.stepAt(line);
    const group = groups[partitionPoint(groups, ([first]) => first < line) - 1];
    return [...step ? [stepFold(step)] : [], ...group && line < (group[1] ?? Infinity) ? [groupFold(group[0])] : []];
  }

  private add(first: Row, rows: number): void {
    if (rows <= 0) return;
    this.stretches.push({...first, row: this.rows});
    this.rows += rows;
  }

  private addLines(from: number, to: number, unfolded: boolean): void {
    const {groups} = this.outline;
    const before = (line: number): number => partitionPoint(groups, ([first]) => first < line);
    let line = from;
    for (const [first, end] of groups.slice(before(from), before(to))) {
      if (first < line) continue;
      // A group that has not ended holds what the job is doing now, or did last.
      const open = this.folds.get(groupFold(first)) ?? (unfolded || end === null);
      this.add({kind: 'plain', line}, first - line);
      this.add({kind: 'group', line: first, open}, 1);
      line = Math.min(end ?? to, to);
      if (open) this.add({kind: 'grouped', line: first + 1}, line - first - 1);
    }
    this.add({kind: 'plain', line}, to - line);
  }
}
