package io.fenceline.plans.signature;

/**
 * Why a commit's signature is not trusted.
 *
 * @param cause completes "commit 1a2b3c …"
 * @param fix what to do about it, if that commit is the head
 */
public record SignatureProblem(String cause, String fix) {
  private static final String SIGN = "push a commit that is signed by a trusted key";
  private static final int MAX_DETAIL_CHARS = 200;

  static SignatureProblem unsigned() {
    return new SignatureProblem("is not signed", SIGN);
  }

  static SignatureProblem tampered() {
    return new SignatureProblem(
        "has a bad signature, which does not match its content",
        "find out who changed it, then " + SIGN);
  }

  /** The detail may quote the signature, which anyone who can push has chosen. */
  static SignatureProblem unusable(String detail) {
    String line = detail.replaceAll("\\p{C}+", " ").strip();
    return new SignatureProblem(
        "has a bad signature ("
            + line.substring(0, Math.min(line.length(), MAX_DETAIL_CHARS))
            + ")",
        SIGN);
  }

  static SignatureProblem otherKind(String kind, String flag) {
    return new SignatureProblem(
        "is signed with " + kind + ", and no such key is trusted", "set " + flag + ", or " + SIGN);
  }

  static SignatureProblem unknownKey(String key, String flag) {
    return new SignatureProblem(
        "is signed by the unknown " + key, "add that key to " + flag + ", or " + SIGN);
  }

  /** A listed key that does not count now; the state completes "which …". */
  static SignatureProblem expiredKey(String key, String state, String flag) {
    return new SignatureProblem(
        "is signed by the " + key + ", which " + state, "renew it in " + flag + ", or " + SIGN);
  }

  /** Likewise, for a key that renewing would not help, such as a revoked one. */
  static SignatureProblem rejectedKey(String key, String state) {
    return new SignatureProblem("is signed by the " + key + ", which " + state, SIGN);
  }
}
