package io.fenceline.app.source.git;

/**
 * Why a commit's signature does not count.
 *
 * @param cause completes "commit 1a2b3c …"
 * @param wayOut what mends it, if that commit is the head
 */
record Distrust(String cause, String wayOut) {
  private static final String SIGN = "push a commit that is signed by a trusted key";
  private static final int LONGEST_DETAIL = 200;

  static Distrust unsigned() {
    return new Distrust("is not signed", SIGN);
  }

  static Distrust tampered() {
    return new Distrust(
        "has a bad signature, which does not match its content",
        "find out who changed it, then " + SIGN);
  }

  /** The detail may quote the signature, which anyone who can push has chosen. */
  static Distrust unusable(String detail) {
    String line = detail.replaceAll("\\p{C}+", " ").strip();
    return new Distrust(
        "has a bad signature (" + line.substring(0, Math.min(line.length(), LONGEST_DETAIL)) + ")",
        SIGN);
  }

  static Distrust otherKind(String kind, String flag) {
    return new Distrust(
        "is signed with " + kind + ", and no such key is trusted", "set " + flag + ", or " + SIGN);
  }

  static Distrust unknownKey(String key, String flag) {
    return new Distrust(
        "is signed by the unknown " + key, "add that key to " + flag + ", or " + SIGN);
  }

  /** A listed key that does not count now; the state completes "which …". */
  static Distrust lapsedKey(String key, String state, String flag) {
    return new Distrust(
        "is signed by the " + key + ", which " + state, "renew it in " + flag + ", or " + SIGN);
  }

  /** Likewise, for a key that no renewal would mend. */
  static Distrust barredKey(String key, String state) {
    return new Distrust("is signed by the " + key + ", which " + state, SIGN);
  }
}
