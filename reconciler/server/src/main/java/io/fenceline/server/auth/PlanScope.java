package io.fenceline.server.auth;

import io.fenceline.model.plan.PlanName;
import io.fenceline.support.NameSyntax;
import io.fenceline.support.UserException;
import java.util.List;

/**
 * The plans that a token covers.
 *
 * @param patterns each a plan's name, or the start of names followed by a star
 */
public record PlanScope(List<String> patterns) {
  public static final PlanScope ALL = new PlanScope(List.of("*"));

  private static final int MAX_PATTERNS = 1000;

  public PlanScope {
    patterns = List.copyOf(patterns);
  }

  /**
   * Reads patterns that commas separate.
   *
   * @throws UserException without quoting the text
   */
  public static PlanScope parse(String text) {
    List<String> patterns = List.of(text.split(",", -1));
    if (patterns.size() > MAX_PATTERNS || !patterns.stream().allMatch(PlanScope::isPattern)) {
      throw new UserException(
          "plans must be up to %d names with commas between; a name may end in *, as in erp-*"
              .formatted(MAX_PATTERNS));
    }
    return new PlanScope(patterns);
  }

  /** Whether it covers every plan, present and future. Routes such as backup require that. */
  public boolean isAll() {
    return patterns.contains("*");
  }

  public boolean covers(PlanName plan) {
    String name = plan.value();
    return patterns.stream()
        .anyMatch(
            pattern ->
                pattern.endsWith("*") ? name.startsWith(stem(pattern)) : name.equals(pattern));
  }

  @Override
  public String toString() {
    return String.join(",", patterns);
  }

  private static boolean isPattern(String text) {
    return text.equals("*") || NameSyntax.isName(stem(text));
  }

  private static String stem(String pattern) {
    return pattern.endsWith("*") ? pattern.substring(0, pattern.length() - 1) : pattern;
  }
}
