package io.fenceline.lab.faults;

import java.util.Locale;

/** A broken rule, at the time of its first instance. */
record Violation(Rule rule, long at, String detail) {
  enum Rule {
    ONE_WRITER,
    SHIELD,
    LOST_WRITE,
    NEEDLESS_OUTAGE,
    LEASE,
    UNANSWERED,
    RECOVERY,
    /** The run showed too little to be evidence of anything. */
    VACUOUS
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%s at %.3f s: %s", rule, at / 1e9, detail);
  }
}
