package io.fenceline.support;

import java.util.regex.Pattern;

/** What the name of a plan, a site, a node or an operation can be. */
public final class NameSyntax {
  public static final String RULE =
      "must be a name: up to 128 letters, digits, dots, dashes and underscores";
  public static final String PATTERN = "[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}";

  private static final Pattern NAME = Pattern.compile(PATTERN);

  private NameSyntax() {}

  public static boolean isName(String text) {
    return NAME.matcher(text).matches();
  }
}
