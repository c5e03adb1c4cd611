// Calls to the node. The token is in this tab's storage and goes in a header: there is no cookie
// for another site's request to ride on.

const TOKEN = 'fenceline.token';
const READ_MILLIS = 8_000;
// Longer than the node waits for the leader, so that its answer is the one that is shown.
const COMMAND_MILLIS = 30_000;

export const session = {
  token: () => sessionStorage.getItem(TOKEN),
  begin: (token) => sessionStorage.setItem(TOKEN, token),
  end: () => sessionStorage.removeItem(TOKEN),
  /** Called with the reason when the node stops accepting the token. */
  onRejected: () => {},
};

/** A refusal, or with a status of 0 no answer. */
export class ApiError extends Error {
  constructor(status, problem) {
    super(problem?.detail ?? (status ? `the answer, with status ${status}, is not Fenceline's` : 'the node does not answer'));
    this.status = status;
    this.refusals = problem?.refusals ?? [];
  }
}

/** Also keeps a link from steering a call to another path with "..". */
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
