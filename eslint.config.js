import js from '@eslint/js'
import stylistic from '@stylistic/eslint-plugin'
import globals from 'globals'

export default [
  { ignores: ['build/', 'plugin/client.js'] },
  js.configs.recommended,
  stylistic.configs.customize({ arrowParens: true, braceStyle: '1tbs', quoteProps: 'as-needed' }),
  {
    languageOptions: { globals: globals.node },
    rules: {
      '@stylistic/list-style': 'off',
      '@stylistic/max-len': ['error', { code: 100, ignoreUrls: true, ignoreRegExpLiterals: true }],
      '@stylistic/operator-linebreak': 'off',
      '@stylistic/quotes': ['error', 'single', { avoidEscape: true }],
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', varsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  // Headless DSH prints its answer on stdout, and ACP its frames.
  { files: ['plugin/**'], rules: { 'no-console': ['error', { allow: ['error', 'warn'] }] } },
  { files: ['plugin/client/**', 'tests/web/**'], languageOptions: { globals: globals.browser } },
]
