// Formats numbers, times and constants for display.

export const number = (value) => value.toLocaleString('en-US');

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** OWES_FENCE as "Owes fence". */
export const phrase = (constant) => capital(constant.toLowerCase().replaceAll('_', ' '));

export const shortCommit = (commit) => commit.slice(0, 10);

export function duration(seconds) {
  const whole = Math.floor(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 86_400) return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
  return `${Math.floor(whole / 86_400)} d ${Math.floor((whole % 86_400) / 3600)} h`;
}

export const fineDuration = (seconds) => (Math.abs(seconds) < 60 ? `${seconds.toFixed(2)} s` : duration(seconds));

/** In UTC, as the history and the logs are. */
export const moment = (instant) => `${instant.slice(0, 19).replace('T', ' ')} UTC`;

export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return power === 0 ? `${value} B` : `${(value / 1024 ** power).toFixed(1)} ${' KMGT'[power]}iB`;
}
