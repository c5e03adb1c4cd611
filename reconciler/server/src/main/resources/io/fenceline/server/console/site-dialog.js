// Opens the dialog for an action on a whole site. The operator confirms with the site's name.

import { whyReadOnly } from './banners.js';
import { openDialog } from './dialog.js';
import { el } from './dom.js';

/** `whyNot` is a further reason to disable the button. `onAccepted` is given the node's answer. */
export function siteButton(app, tag, text, { site, action, whyNot, onAccepted }) {
  const stop = whyReadOnly(app) ?? whyNot;
  function onclick() {
    if (stop) return;
    app.dialog = openDialog({ ...action(), subject: { name: site } }, { plan: () => ({}), whyDisabled: () => whyReadOnly(app), onAccepted });
  }
  return el(tag, { onclick, 'data-key': site, 'aria-disabled': String(Boolean(stop)), title: stop }, text);
}
