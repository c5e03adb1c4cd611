/**
 * A question that is asked again and again while the tab is in view, one call at a time. It keeps
 * the last answer through a failure, and knows how old that is.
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

  /** By the wall clock, which unlike the page's own runs on while a laptop sleeps. */
  get ageSeconds() {
    return this.#answeredAt === null ? 0 : Math.max(0, Date.now() - this.#answeredAt) / 1000;
  }

  /** Asks now, and drops the answer to any earlier question. */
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
