package io.fenceline.model.plan;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks plans by their labels, as in {@code tier=gold,team!=x,backup,!test}. Every term must hold.
 */
public record Selector(List<Term> terms) {
  /** Has no terms, and is written as the empty text. */
  public static final Selector ALL = new Selector(List.of());

  public static final int MAX_LENGTH = 1000;

  private static final int MAX_LABELS_SHOWN = 12;
  private static final String KEY = "[A-Za-z0-9](?:[A-Za-z0-9._/-]{0,251}[A-Za-z0-9])?";

  /** "=!" and "=~" are operators in other tools, so they are refused and not read as a value. */
  private static final String VALUE = "(?![!~])[^=\\p{Cc}]*";

  public Selector {
    terms = List.copyOf(terms);
  }

  /**
   * One condition. A plan without the label meets every negated one.
   *
   * @param value null where any value will do
   */
  public record Term(String key, @Nullable String value, boolean negated) {
    private boolean matches(Map<String, String> labels) {
      return negated != (value == null ? labels.containsKey(key) : value.equals(labels.get(key)));
    }

    @Override
    public String toString() {
      String not = negated ? "!" : "";
      return value == null ? not + key : key + not + "=" + value;
    }
  }

  /**
   * Reads terms that commas separate. Spaces around a key or a value are dropped.
   *
   * @throws IllegalArgumentException with a message for users, which names the faulty term
   */
  public static Selector parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException(
          "a selector is at most " + MAX_LENGTH + " characters long");
    }
    return text.isEmpty()
        ? ALL
        : new Selector(Stream.of(text.split(",", -1)).map(term -> term(term.strip())).toList());
  }

  private static Term term(String text) {
    String[] sides = text.split("!=|==?", 2);
    boolean compares = sides.length == 2;
    boolean negated = text.startsWith("!", compares ? sides[0].length() : 0);
    String key = sides[0].substring(negated && !compares ? 1 : 0).strip();
    String value = compares ? sides[1].strip() : null;
    if (!key.matches(KEY) || (value != null && !value.matches(VALUE))) {
      throw new IllegalArgumentException(
          "the term \"" + text + "\" is not KEY=VALUE, KEY!=VALUE, KEY or !KEY");
    }
    return new Term(key, value, negated);
  }

  public boolean matches(Plan plan) {
    return matches(plan.labels());
  }

  public boolean matches(Map<String, String> labels) {
    return terms.stream().allMatch(term -> term.matches(labels));
  }

  /** Tells a user that it matches none of the plans with these labels, and what there is. */
  public String explainNoMatch(List<Map<String, String>> labelsOfPlans) {
    if (labelsOfPlans.isEmpty()) {
      return "there are no plans; see: fenceline status";
    }
    Map<String, Set<String>> inUse = new TreeMap<>();
    labelsOfPlans.forEach(
        labels ->
            labels.forEach(
                (key, value) -> inUse.computeIfAbsent(key, same -> new TreeSet<>()).add(value)));
    // The list is cut short, so the keys that the user asked for come first.
    List<String> labels =
        Stream.concat(
                terms.stream().map(Term::key).filter(inUse::containsKey), inUse.keySet().stream())
            .distinct()
            .map(key -> key + "=" + joinFirst(inUse.getOrDefault(key, Set.of()), "|"))
            .toList();
    return "no plan matches "
        + this
        + (labels.isEmpty()
            ? "; no plan has labels"
            : "; the labels in use are " + joinFirst(labels, ", "));
  }

  private static String joinFirst(Collection<String> all, String separator) {
    String more =
        all.size() > MAX_LABELS_SHOWN ? " (and " + (all.size() - MAX_LABELS_SHOWN) + " more)" : "";
    return all.stream().limit(MAX_LABELS_SHOWN).collect(joining(separator, "", more));
  }

  @Override
  public String toString() {
    return terms.stream().map(Term::toString).collect(joining(","));
  }
}
