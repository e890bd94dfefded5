import {render} from 'preact';
import './styles/base.css';

render(<h1>Weft</h1>, document.body);
