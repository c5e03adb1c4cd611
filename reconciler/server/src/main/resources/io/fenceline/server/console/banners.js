// The banner that warns when the page may be out of date.

import { el } from './dom.js';
import { icon } from './parts.js';
import { duration } from './words.js';

const OLD_SECONDS = 10;

/**
 * Why the page may be out of date, or null if it is current.
 *
 * @param cluster the feed of the node's own status
 * @param shown the feed of what the page shows
 */
export function doubtOf(cluster, shown) {
  const node = cluster.value;
  const view = shown.value;
  const age = shown.ageSeconds + (view?.view_age_seconds ?? 0) + (view?.counted_seconds_ago ?? 0);
  const asOf = view ? `What you see is ${duration(age)} old. ` : '';
  if (cluster.error) {
    return {
      title: 'This node does not answer.',
      detail: `${asOf}Open the console of another node.${cluster.error.status ? ` (${cluster.error.message})` : ''}`,
    };
  }
  if (node?.upgrade_waits_for.length > 0) {
    return {
      title: `The upgrade is not finished: node ${node.node} waits for older nodes to stop.`,
      detail: `This page may be out of date. Stop, upgrade and start these nodes: ${node.upgrade_waits_for.join(', ')}.`,
    };
  }
  if (node && (!node.quorum || view?.stale)) {
    const trouble = node.store_trouble ? ` (${node.store_trouble})` : '';
    return {
      title: `No quorum: node ${node.node} cannot reach the store.`,
      detail: `${node.loaded ? asOf : ''}Plans may have failed over since, and this node cannot make changes. Try another node.${trouble}`,
    };
  }
  if (view && (shown.error || age > OLD_SECONDS)) {
    return { title: 'This page is out of date.', detail: asOf + (shown.error?.message ?? 'Asking the node again.') };
  }
  return null;
}

/** Why this tab can make no change now, or null if it can. */
export function whyReadOnly(app) {
  if (app.user.role === 'viewer') return 'Your token is read-only. Dry runs and changes need an operator’s token.';
  return app.doubt ? 'Changes are disabled while this page is out of date.' : null;
}

/** Only the title is an alert, or a screen reader would repeat it as the age counts up. */
export function banner(doubt) {
  return el('div.banner', icon('bad'),
    el('p', el('strong', { role: 'alert' }, doubt.title), ' ', doubt.detail));
}
