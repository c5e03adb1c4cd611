// Calls the node's API. The token is kept in this tab's storage and sent in a header. There is no
// cookie, so another web site cannot forge a request (CSRF).

const TOKEN = 'fenceline.token';
const READ_MILLIS = 8_000;
// Longer than the node's own wait for the leader, so that the user sees the node's error and not a time-out.
const COMMAND_MILLIS = 30_000;

export const session = {
  token: () => sessionStorage.getItem(TOKEN),
  begin: (token) => sessionStorage.setItem(TOKEN, token),
  end: () => sessionStorage.removeItem(TOKEN),
  /** Called with the reason when the node stops accepting the token. */
  onRejected: () => {},
};

/** An error response. A status of 0 means that the node did not answer. */
export class ApiError extends Error {
  constructor(status, problem) {
    super(problem?.detail ?? (status ? `the answer, with status ${status}, is not Fenceline's` : 'the node does not answer'));
    this.status = status;
    this.refused = status >= 400 && status < 500;
    this.refusals = problem?.refusals ?? [];
  }
}

/** Names come from links, so this check also stops ".." from sending a call to another path. */
export const isName = (text) => /^\w[\w.-]{0,127}$/.test(text);

export const planPath = (plan) => `availability-plans/${encodeURIComponent(plan)}`;

export function queryString(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== '');
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

export const get = (path, parameters = {}) => call(path + queryString(parameters), READ_MILLIS, {});

export const post = (path, body) =>
  call(path, COMMAND_MILLIS, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { 'Content-Type': 'application/json' },
  });

async function call(path, millis, request) {
  const token = session.token();
  const response = await fetch(`api/v1/${path}`, {
    ...request,
    headers: { ...request.headers, Authorization: `Bearer ${token}` },
    redirect: 'error',
    signal: AbortSignal.timeout(millis),
  }).catch(() => {
    throw new ApiError(0);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const error = new ApiError(response.status, answer);
  const rejected = response.status === 401 || answer?.login_failed;
  if (rejected && token === session.token()) session.onRejected(error.message);
  throw error;
}
