package io.fenceline.api;

import org.jspecify.annotations.Nullable;

/** A request body that cannot be accepted. The server turns it into a problem document. */
public final class InvalidRequestException extends RuntimeException {
  private static final int BAD_REQUEST = 400;
  private static final int UNPROCESSABLE_CONTENT = 422;

  private final int status;
  private final @Nullable String field;

  private InvalidRequestException(int status, @Nullable String field, String fault) {
    super(fault, null, false, false);
    this.status = status;
    this.field = field;
  }

  /** A field that is missing, unknown or wrong. The fault follows its name: "is required". */
  public static InvalidRequestException field(String path, String fault) {
    return new InvalidRequestException(UNPROCESSABLE_CONTENT, path, fault);
  }

  static InvalidRequestException repeated(String name) {
    return new InvalidRequestException(BAD_REQUEST, name, "is given more than once");
  }

  /** A body that is not one JSON object. */
  static InvalidRequestException malformed(String fault) {
    return new InvalidRequestException(BAD_REQUEST, null, fault);
  }

  public int status() {
    return status;
  }

  /** The field at fault, as in {@code attest.sites[0]}; null if it is the body as a whole. */
  public @Nullable String path() {
    return field;
  }
}
