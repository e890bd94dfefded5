/*! Weft's page includes Preact (c) Jason Miller, uPlot (c) Leon Sorokin, anser (c) Ionică Bizău, and markdown-it with
 * linkify-it, mdurl and uc.micro (c) Vitaly Puzrin and Alex Kocharin and punycode.js (c) Mathias Bynens, under the MIT
 * licence; and entities (c) Felix Böhm, under the BSD 2-Clause licence. */
import {render} from 'preact';
import {redeemTicket} from './api/session';
import {startRouting} from './lib/router';
import {App} from './shell/app';
import './styles/index.css';

startRouting();
// A tab that is open at the same path gets a new ticket without loading again.
addEventListener('hashchange', () => void redeemTicket());
await redeemTicket();
render(<App/>, document.body);
