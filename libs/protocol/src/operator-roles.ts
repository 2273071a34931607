export const OPERATOR_ROLES = ['viewer', 'approver', 'sre', 'admin'] as const;

export type OperatorRole = (typeof OPERATOR_ROLES)[number];

/** Of an operator whose document names none. The policy alone then limits it. */
export const DEFAULT_ROLES: readonly OperatorRole[] = ['admin'];
