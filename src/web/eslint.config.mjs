import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

const liveHtml = '/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/';

export default typescript.config(
  js.configs.recommended,
  {rules: {'max-len': ['error', 120], eqeqeq: 'error'}},
  {files: ['*.mjs'], languageOptions: {globals: {console: 'readonly', process: 'readonly', URL: 'readonly'}}},
  {
    files: ['**/*.ts', '**/*.tsx'],
    extends: [typescript.configs.recommendedTypeChecked, hooks.configs['recommended-latest']],
    languageOptions: {parserOptions: {projectService: true}},
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      'react-hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': ['error', {
        selector: `:matches(Identifier, JSXIdentifier)[name=${liveHtml}]`,
        message: 'Names, logs and summaries come from strangers: render nodes, never HTML.',
      }],
    },
  },
);
