// The nodes, as the one that serves this console sees them.

import { el } from './dom.js';
import { awaiting, badge, callout, facts, heading, section, table } from './parts.js';
import { duration } from './words.js';

export function nodeTrouble(cluster) {
  // Without quorum this node sees no heartbeats, so the others may be fine. The banner explains that.
  if (!cluster.quorum) return null;
  const silent = cluster.nodes.filter((node) => !node.live).length;
  if (silent > 0) return `${silent} down`;
  return cluster.leader ? null : 'no leader';
}

export function nodesPage(app) {
  function view() {
    const cluster = app.cluster.value;
    return [heading('Nodes'), cluster ? details(cluster) : awaiting(app.cluster)];
  }
  return { title: 'Nodes', tab: 'Nodes', feeds: [], view };
}

function details(cluster) {
  return [
    !cluster.highly_available &&
      callout('info', 'The store is embedded in this node.', el('p', 'While the node is down, nothing fails over.')),
    el('div.card.padded', facts(
      ['Leader', cluster.leader ?? 'none'],
      ['Quorum', cluster.quorum ? 'yes' : 'no'],
      ['Format of records', cluster.format],
      cluster.upgrade_waits_for.length > 0 && ['An upgrade waits for', cluster.upgrade_waits_for.join(', ')])),
    table(['Node', 'Heartbeat', 'Role', 'Newest format it reads'], cluster.nodes.map((node) => row(cluster, node))),
    cluster.lost_plans.length > 0 && section('Lost plans',
      el('p', 'Nodes remember these, but neither the store nor Git has them. Commit each again, then recover it.'),
      table(['Plan', 'Generation', 'Remembered by'], cluster.lost_plans.map((lost) =>
        el('tr', el('td', lost.plan), el('td', lost.generation), el('td', lost.remembered_by.join(', ')))))),
  ];
}

function row(cluster, node) {
  const heartbeat = node.live ? badge('good', 'OK') : badge('bad', `None for ${duration(node.silence_seconds)}`);
  const part = node.name === cluster.leader ? 'Leader' : node.may_lead ? 'Can become leader' : 'Never leader';
  return el('tr', { 'data-key': node.name },
    el('th', { scope: 'row' }, node.name, node.name === cluster.node && el('span.muted', ' (this one)')),
    el('td', cluster.quorum ? heartbeat : badge('unready', 'Unknown')),
    el('td', part),
    el('td', node.format));
}
