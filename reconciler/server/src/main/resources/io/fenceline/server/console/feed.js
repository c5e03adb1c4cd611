/**
 * Polls the node while the tab is visible, one request at a time. If a request fails, it keeps
 * the last response, and tracks how old that is.
 */
export class Feed {
  value = null;
  error = null;
  #answeredAt = null;
  #round = 0;
  #timer;
  #ask;
  #onChange;
  #millis;

  /** `ask` is given the last answer. */
  constructor(ask, onChange, millis = 1000) {
    this.#ask = ask;
    this.#onChange = onChange;
    this.#millis = millis;
    this.refresh();
  }

  /** Uses the wall clock, because the page's monotonic clock stops while a laptop sleeps. */
  get ageSeconds() {
    return this.#answeredAt === null ? 0 : Math.max(0, Date.now() - this.#answeredAt) / 1000;
  }

  /** Sends a request now, and ignores the response to any earlier one. */
  async refresh() {
    this.stop();
    const round = this.#round;
    if (!document.hidden || this.value === null) {
      const outcome = await this.#ask(this.value).then(
        (value) => ({ value, error: null }),
        (error) => ({ error }),
      );
      if (round !== this.#round) return;
      Object.assign(this, outcome);
      if (!outcome.error) this.#answeredAt = Date.now();
    }
    this.#timer = setTimeout(() => this.refresh(), this.#millis);
    this.#onChange();
  }

  stop() {
    this.#round++;
    clearTimeout(this.#timer);
  }
}
