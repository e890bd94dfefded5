import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {languageOptions: {globals: globals.node}},
  // These also hold functions that run in the page.
  {files: ['**/browser/*.mjs'], languageOptions: {globals: globals.browser}, rules: {'max-len': ['error', 120]}},
];
