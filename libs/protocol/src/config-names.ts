export const CONFIG_ROOT = 'aegis';
export const POLICY_RESOURCE = 'aegis/policy';
export const CONFIGURE_ACTION = 'configure';

/** Of an agent, an operator or a credential. */
export const NAME = {
  pattern: /^[A-Za-z0-9][\w.:@-]{0,127}$/,
  expected: 'expected up to 128 letters, digits and . _ : @ -, starting with a letter or digit',
};

/** Where each role that can be registered is kept. */
export const SECTIONS = {
  agent: 'agents',
  operator: 'operators',
  auditor: 'auditors',
  lens: 'lenses',
} as const;

export type RegisteredRole = keyof typeof SECTIONS;
export type IdentitySection = (typeof SECTIONS)[RegisteredRole];
export type ConfigSection = IdentitySection | 'credentials' | 'services';

export function configResource(section: ConfigSection, name: string): string {
  return `${CONFIG_ROOT}/${section}/${name}`;
}

/** The section and name of a resource such as `aegis/agents/demo`. */
export function configEntryOf(
  resource: string,
): { section: ConfigSection; name: string } | undefined {
  if (!resource.startsWith('aegis/')) return undefined;
  const [, section, name] =
    /^aegis\/(agents|operators|auditors|lenses|credentials|services)\/([^/]+)$/.exec(resource) ??
    [];
  return name === undefined ? undefined : { section: section as ConfigSection, name };
}
