import { el } from './dom.js';
import { callout } from './parts.js';
import { capital } from './words.js';

export function signInForm(refusal, signIn) {
  function onsubmit(event) {
    event.preventDefault();
    const token = event.target.elements.token.value.trim();
    event.target.reset();
    signIn(token);
  }
  return el('form.card.sign-in', { onsubmit },
    el('h1', 'Sign in'),
    refusal && el('div', { role: 'alert' }, callout('bad', capital(refusal))),
    el('label', { for: 'token' }, 'Token'),
    el('input', {
      id: 'token', type: 'password', required: true, autocomplete: 'off',
      pattern: '\\s*[!-~]+\\s*', title: 'One word, as fenceline token create printed it',
    }),
    el('button.primary', 'Sign in'),
    el('p.muted', el('code', 'fenceline token create'), ' makes one. A new node writes its first to ',
      el('code', 'admin.token'), ' in its data directory. It is kept in this tab only.'),
    !isSecureContext && callout('warn', 'This connection is not encrypted.', el('p', 'The token would cross the network in the clear.')));
}
