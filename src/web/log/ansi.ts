// What a terminal would have made of one line. Colours do not carry over, so any line can be drawn by itself.
import Anser from 'anser';
import type {JSX} from 'preact';
import {classes} from '../lib/format';

export interface Piece {
  text: string;
  class: string;
  style: JSX.CSSProperties;
}

/* eslint-disable no-control-regex */
/** Titles and hyperlinks, and the choice of a character set that `tput sgr0` makes. */
const OTHER_ESCAPES = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[()][0-9A-Z]/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f]/g;
/* eslint-enable no-control-regex */

/** Xterm's colours from 16 on: a cube of 6 × 6 × 6, and then greys. */
function paletteColour(index: number): number[] {
  if (index >= 232) return Array<number>(3).fill(8 + (index - 232) * 10);
  return [36, 6, 1].map((weight) => Math.floor((index - 16) / weight) % 6).map((level) => level && 55 + 40 * level);
}

/** The sixteen named colours are the theme's. Any other is tinted with `towards`, so that it can be read on both. */
function colourOf(name: string | null, exact: string, towards: string): string | undefined {
  if (!name) return undefined;
  const index = /^ansi-palette-(\d+)$/.exec(name)?.[1];
  if (!index && name !== 'ansi-truecolor') return `var(--${name.replace('bright-', '')})`;
  return `color-mix(in srgb, rgb(${index ? paletteColour(Number(index)).join() : exact}) 65%, var(${towards}))`;
}

export function piecesOf(line: string): Piece[] {
  // A progress bar redraws itself after each carriage return.
  const last = line.split('\r').findLast((part) => part !== '') ?? '';
  return Anser.ansiToJson(last.replace(OTHER_ESCAPES, ''), {use_classes: true, remove_empty: true}).map((entry) => {
    const background = colourOf(entry.bg, entry.bg_truecolor, '--surface');
    return {
      text: entry.content.replace(CONTROLS, ''),
      class: classes(...entry.decorations.map((decoration) => `ansi-${decoration}`)),
      // Text keeps the page's colour on a background, which is only a tint: no pair of them can hide it.
      style: background ?
        {backgroundColor: `color-mix(in srgb, ${background} 35%, transparent)`} :
        {color: colourOf(entry.fg, entry.fg_truecolor, '--ink')},
    };
  });
}

export const plainText = (line: string): string => piecesOf(line).map((piece) => piece.text).join('');
