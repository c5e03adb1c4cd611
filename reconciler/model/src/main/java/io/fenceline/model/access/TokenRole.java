package io.fenceline.model.access;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** What a token may do. Each role includes those before it. */
public enum TokenRole {
  VIEWER,
  OPERATOR,
  ADMIN;

  public static Optional<TokenRole> named(String name) {
    return Arrays.stream(values()).filter(role -> role.toString().equals(name)).findFirst();
  }

  public boolean includes(TokenRole other) {
    return compareTo(other) >= 0;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
