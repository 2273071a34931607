import { builtinModules } from 'node:module';
import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const TESTS = ['**/*.test.ts', '**/testing/**'];
const TYPED_SOURCE = [
  '{libs,services}/*/src/**/*.{ts,tsx}',
  'e2e/bench/**/*.ts',
  'examples/**/*.ts',
];

// What each layer may import. No layer lists `service`, so no service imports another.
const FORMATS = ['protocol', 'policy', 'evidence'];
const LAYERS = {
  evidence: [],
  policy: ['evidence'],
  protocol: ['policy', 'evidence'],
  verifier: ['evidence'],
  swarm: FORMATS,
  ledger: FORMATS,
  audit: ['display', 'verifier', 'ledger', ...FORMATS],
  service: ['gateway', 'swarm', 'audit', 'verifier', 'sdk', 'ledger', ...FORMATS],
  sdk: FORMATS,
  cell: ['audit', 'verifier', 'ledger', ...FORMATS],
  gateway: ['sdk', ...FORMATS],
  display: FORMATS,
  console: ['display', 'sdk', ...FORMATS],
  cli: ['display', 'gateway', 'sdk', 'cell', 'swarm', 'audit', 'verifier', 'ledger', ...FORMATS],
  example: ['sdk', 'cell', ...FORMATS],
  e2e: ['sdk', 'cell', 'swarm', 'audit', 'verifier', 'ledger', ...FORMATS],
};

// These end up inside users' programs.
const SDK_LAYERS = ['sdk', 'verifier', ...FORMATS];
const SERVER_PACKAGES = ['@nestjs/*', 'lmdb', 'chdb'];

const depConstraints = Object.entries(LAYERS).map(([layer, below]) => ({
  sourceTag: `layer:${layer}`,
  onlyDependOnLibsWithTags: below.map((name) => `layer:${name}`),
  ...(SDK_LAYERS.includes(layer) && { bannedExternalImports: SERVER_PACKAGES }),
}));

export default defineConfig(
  globalIgnores(['dist', '.cache', '.nx', '.aegis']),
  js.configs.recommended,
  tseslint.configs.strict,
  { languageOptions: { globals: globals.node } },
  {
    files: TYPED_SOURCE,
    ignores: TESTS,
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    rules: {
      // A Nest module is an empty class under a decorator.
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true },
      ],
    },
  },
  { files: TESTS, rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    // A test may reach across layers to put real parts together.
    files: ['{libs,services,e2e,examples}/**/*.{ts,tsx}'],
    ignores: TESTS,
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        // The evidence library's own alias, which package.json resolves by platform.
        {
          depConstraints,
          allow: ['#primitives'],
          checkDynamicDependenciesExceptions: ['@aegis/**'],
        },
      ],
    },
  },
  {
    files: ['libs/evidence/src/**/*.ts'],
    ignores: [...TESTS, 'libs/evidence/src/primitives/native.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          paths: builtinModules,
          patterns: [
            { group: ['node:*', 'sodium-native'], message: 'This runs in a browser too.' },
          ],
        },
      ],
      'no-restricted-globals': ['error', 'Buffer', 'process'],
    },
  },
);
