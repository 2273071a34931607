const LONGEST_QUOTE = 160;
/** Slack's limits on a section's text, and on a message's blocks. */
const SECTION_LENGTH = 3000;
const MAX_BLOCKS = 50;

/** Other people's text, as a code span that cannot mention, link or format. */
export function quoted(text: string): string {
  const clipped = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 1)}…` : text;
  // Look-alikes stand in for what would end the span, or what Slack's imitators may act on even inside it.
  const inert = clipped
    .replace(/[\p{C}\p{Zl}\p{Zp}]/gu, '\ufffd')
    .replaceAll('`', 'ˋ')
    .replaceAll('@', '＠')
    .replaceAll('://', '∶//')
    .replace(/www\./gi, 'www․');
  return `\`${escaped(inert.trim() || '∅')}\``;
}

export function link(url: string, label: string): string {
  return `<${escaped(url.replaceAll('|', '%7C'))}|${label}>`;
}

/** Slack shows the blocks, in which `verbatim` stops it from making links and mentions. Others show `text`. */
export function slackMessage(lines: readonly string[]): object {
  const sections: string[] = [];
  for (const line of lines) {
    const last = sections.at(-1);
    if (last === undefined || last.length + line.length >= SECTION_LENGTH) sections.push(line);
    else sections[sections.length - 1] = `${last}\n${line}`;
  }
  return {
    text: lines.join('\n'),
    blocks: sections.slice(0, MAX_BLOCKS).map((text) => ({
      type: 'section',
      text: { type: 'mrkdwn', text: text.slice(0, SECTION_LENGTH), verbatim: true },
    })),
    unfurl_links: false,
    unfurl_media: false,
  };
}

function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
