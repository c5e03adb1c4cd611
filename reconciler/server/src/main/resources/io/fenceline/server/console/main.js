// Signs in, picks the page that the address names, and redraws it as answers arrive.

import { get, session } from './api.js';
import { banner, doubtOf } from './banners.js';
import { el, patch } from './dom.js';
import { evacuationPage, evacuationsPage } from './evacuations.js';
import { Feed } from './feed.js';
import { gitPage, gitTrouble } from './git.js';
import { incidentMark, incidents } from './incidents.js';
import { onShortcut } from './keys.js';
import { nodesPage, nodeTrouble } from './nodes.js';
import { overviewPage } from './overview.js';
import { badge } from './parts.js';
import { planPage } from './plan.js';
import { signInForm } from './sign-in.js';
import { standbysPage } from './standbys.js';

const [masthead, banners, main] = ['masthead', 'banners', 'page'].map((id) => document.getElementById(id));

/**
 * What pages share: `user`; the feeds `cluster`, `summary` (the overview's counts and incidents) and
 * `evacuations` (null for a token that is limited to some plans); the `dialog` that was opened last;
 * and `doubt`, which is null while the view is current.
 */
const app = { user: null, cluster: null, summary: null, evacuations: null, dialog: null, doubt: null, redraw };

/** Has a `title`, a `tab`, a `view()` and its own `feeds`, the first of which gives the age of the page. */
let page = null;

/** The newest sign-in. A late answer to an earlier one would reload the page, and close its dialog. */
let attempt = null;

async function signIn(token) {
  const mine = (attempt = Symbol());
  session.begin(token);
  const { user, error } = await get('whoami').then((answer) => ({ user: answer }), (failure) => ({ error: failure }));
  if (mine !== attempt) return;
  if (error) return signOut(error.message);
  app.user = user;
  stopFeeds();
  app.cluster = new Feed(() => get('status'), redraw);
  app.summary = new Feed(() => get('overview', { limit: 1 }), redraw);
  app.evacuations = app.user.plans === '*' ? new Feed(() => get('evacuations'), redraw) : null;
  navigate();
}

function stopFeeds() {
  [app.cluster, app.summary, app.evacuations].forEach((feed) => feed?.stop());
}

function signOut(why) {
  attempt = null;
  session.end();
  leave();
  stopFeeds();
  app.user = null;
  document.title = 'Sign in · Fenceline';
  main.classList.remove('doubted');
  patch(masthead, brand());
  patch(banners);
  patch(main, signInForm(why, signIn));
  document.getElementById('token').focus();
}

function leave() {
  page?.feeds.forEach((feed) => feed.stop());
  page = null;
  document.querySelector('dialog')?.close();
}

/** Takes the token out of a sign-in link. The link is ignored if the tab is already signed in. */
function linkedToken() {
  const token = /^#token=(.*)/.exec(location.hash)?.[1];
  if (token !== undefined) history.replaceState(null, '', '#/');
  return /^[\w-]+$/.test(token ?? '') ? token : null;
}

function navigate() {
  const linked = linkedToken();
  if (!app.user) {
    const token = session.token() ?? linked;
    return token ? signIn(token) : signOut();
  }
  const [, path, query] = /^#?\/?([^?]*)\??(.*)/.exec(location.hash);
  const parameters = Object.fromEntries(new URLSearchParams(query));
  if (path === '' && page?.refilter) return page.refilter(parameters);
  leave();
  if (path.startsWith('plans/')) page = planPage(app, path.slice('plans/'.length));
  else if (path === 'evacuations') page = evacuationsPage(app);
  else if (path.startsWith('evacuations/')) page = evacuationPage(app, path.slice('evacuations/'.length));
  else if (path.startsWith('standby/')) page = standbysPage(app, path.slice('standby/'.length));
  else if (path === 'git') page = gitPage(app);
  else if (path === 'nodes') page = nodesPage(app);
  else page = overviewPage(app, parameters);
  patch(main);
  redraw();
  scrollTo(0, 0);
  focusPage();
}

function focusPage() {
  main.querySelector('h1').focus({ preventScroll: true });
}

function redraw() {
  if (!page) return;
  app.doubt = doubtOf(app.cluster, page.feeds[0] ?? app.cluster) ?? doubtOf(app.cluster, app.summary);
  document.title = `${incidentMark(app)}${page.title} · Fenceline`;
  main.classList.toggle('doubted', app.doubt !== null);
  patch(masthead, el('button.skip', { onclick: focusPage }, 'Skip to the page'), brand(), tabs(), standing());
  patch(banners, app.doubt && banner(app.doubt),
    el(app.doubt ? 'div.incidents.doubted' : 'div.incidents', { id: 'incidents' }, incidents(app)));
  patch(main, page.view());
  app.dialog?.redraw();
}

function brand() {
  return el('span.brand', el('img', { src: 'console/logo.svg', alt: '' }), 'Fenceline');
}

function tabs() {
  const cluster = app.cluster.value;
  const tab = (name, href, trouble) =>
    el('a', { href, 'aria-current': page.tab === name && 'page' }, name, trouble && badge('warn', trouble));
  return el('nav', { 'aria-label': 'Pages' },
    tab('Plans', '#/'),
    tab('Evacuations', '#/evacuations'),
    tab('Git', '#/git', cluster && gitTrouble(cluster.source)),
    tab('Nodes', '#/nodes', cluster && nodeTrouble(cluster)));
}

function standing() {
  const cluster = app.cluster.value;
  return el('div.standing',
    cluster && (app.doubt ? badge('bad', 'Not live') : badge('good', 'Live')),
    cluster && el('span', 'node ', el('b', cluster.node)),
    el('span', el('b', app.user.name), ` (${app.user.role})`),
    app.user.plans !== '*' && el('span.clipped', { title: app.user.plans }, `only ${app.user.plans}`),
    el('button', { onclick: () => signOut() }, 'Sign out'));
}

session.onRejected = signOut;
addEventListener('hashchange', navigate);
addEventListener('keydown', onShortcut);
// Redraw on a timer, so that the out-of-date banner appears even while a request hangs.
setInterval(redraw, 1000);
navigate();
