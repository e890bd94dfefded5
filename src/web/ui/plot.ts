// How uPlot is to draw a chart. Points are evenly spaced, and known by their index.
import type uPlot from 'uplot';
import {largest, smallest} from '../lib/collections';

export interface Line {
  label: string;
  values: (number | null)[];
}

/** A cross on a point that failed, or a rule down to the point where things got worse. */
export interface Mark {
  kind: 'failure' | 'worse';
  line: number;
  index: number;
}

export interface Plot {
  lines: Line[];
  marks?: Mark[];
  format: (value: number) => string;
  /** The label under a point. */
  tick: (index: number) => string;
  /** The distances at which the scale may have its marks, if they are not decimal. */
  steps?: number[];
  /** Otherwise the scale fits the values. */
  fromZero?: boolean;
  /** The scale ends here, as that of a share does at 1. */
  most?: number;
}

const COLOURS = 6;
const DASHES = [[], [6, 3], [2, 3], [9, 3, 2, 3], [12, 4]];

/** Lines differ in their dashes too, for those who cannot tell the colours apart. */
export function lineStyle(index: number): {colour: string; dash: number[]} {
  return {colour: `--series-${index % COLOURS}`, dash: DASHES[index % DASHES.length] ?? []};
}

const themed = (name: string): string => getComputedStyle(document.documentElement).getPropertyValue(name);

function drawMarks(plot: uPlot, {marks = [], lines}: Plot): void {
  const {ctx: pen, bbox} = plot;
  const size = 4 * devicePixelRatio;
  pen.save();
  pen.strokeStyle = pen.fillStyle = themed('--bad');
  pen.setLineDash([]);
  for (const {kind, line, index} of marks) {
    const x = plot.valToPos(index, 'x', true);
    const y = plot.valToPos(lines[line]?.values[index] ?? 0, 'y', true);
    const cross = `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`;
    const arrow = `M${x} ${bbox.top}l${-size} ${-1.6 * size}h${2 * size}zV${y}`;
    const path = new Path2D(kind === 'failure' ? cross : arrow);
    pen.lineWidth = (kind === 'failure' ? 2 : 1) * devicePixelRatio;
    pen.stroke(path);
    pen.fill(path);
  }
  pen.restore();
}

function valueRange({lines, fromZero, most = Infinity}: Plot): [number, number] {
  const values = lines.flatMap((line) => line.values).filter((value) => value !== null);
  if (values.length === 0) return [0, 1];
  const low = smallest(values), high = largest(values, -Infinity);
  // Noise on a flat line should look like noise, and not fill the chart.
  const margin = Math.max((high - low) * 0.12, Math.abs(high) * 0.04) || 1;
  return [fromZero ? 0 : Math.max(low - margin, low < 0 ? -Infinity : 0), Math.min(high + margin, most)];
}

export function plotOptions(plot: Plot, width: number, height: number, onCursor: (index: number | null) => void):
    uPlot.Options {
  const count = plot.lines[0]?.values.length ?? 0;
  const scale = valueRange(plot);
  const axis: uPlot.Axis = {stroke: themed('--muted'), font: `11px ${themed('--sans')}`, ticks: {show: false}};
  const widestLabel = largest([...scale, scale[1] * 0.77].map((value) => plot.format(value).length));
  return {
    width,
    height,
    padding: [10, 24, 0, 0],
    legend: {show: false},
    cursor: {y: false, drag: {x: false, y: false}},
    scales: {x: {time: false, range: count > 1 ? [0, count - 1] : [-1, 1]}, y: {range: scale}},
    axes: [
      {
        ...axis, size: 26, space: 95, grid: {show: false}, incrs: [1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000],
        values: (_, indexes) => indexes.map((index) => (index >= 0 && index < count ? plot.tick(index) : '')),
      },
      {
        ...axis, size: 14 + 6.5 * widestLabel, space: 32, grid: {stroke: themed('--line-soft'), width: 1},
        ...plot.steps && {incrs: plot.steps}, values: (_, values) => values.map(plot.format),
      },
    ],
    series: [{}, ...plot.lines.map(({values}, index): uPlot.Series => {
      const {colour, dash} = lineStyle(index);
      const sparse = values.filter((value) => value !== null).length <= 20;
      return {
        stroke: themed(colour), width: 1.75, dash: dash.map((length) => length * devicePixelRatio), spanGaps: true,
        points: {show: sparse, size: 5, fill: themed(colour)},
      };
    })],
    hooks: {draw: [(drawn) => drawMarks(drawn, plot)], setCursor: [(drawn) => onCursor(drawn.cursor.idx ?? null)]},
  };
}
