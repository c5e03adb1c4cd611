package io.fenceline.plans.schema;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** Guesses what a misspelt word was meant to be. */
public final class Spelling {
  private static final int MAX_CHOICES_LISTED = 20;
  private static final int MAX_WORD_CHARS = 80;

  private Spelling() {}

  /** The advice for a word that is none of the choices: the nearest one, or else the list. */
  public static String suggest(String word, Collection<String> choices) {
    return nearest(word, choices)
        .map(choice -> "did you mean \"" + choice + "\"?")
        .orElseGet(
            () ->
                choices.isEmpty()
                    ? "remove it"
                    : "use one of: "
                        + choices.stream()
                            .limit(MAX_CHOICES_LISTED)
                            .collect(Collectors.joining(", ")));
  }

  public static Optional<String> nearest(String word, Collection<String> choices) {
    if (word.isEmpty() || word.length() > MAX_WORD_CHARS) {
      return Optional.empty();
    }
    String typed = fold(word);
    int tolerated = typed.length() < 6 ? 1 : 2;
    for (int edits = 0; edits <= tolerated; edits++) {
      for (String choice : choices) {
        if (isWithin(edits, typed, 0, fold(choice), 0)) {
          return Optional.of(choice);
        }
      }
    }
    return choices.stream()
        .filter(choice -> choice.startsWith(word + "_"))
        .min(Comparator.comparingInt(String::length));
  }

  private static String fold(String word) {
    return word.toLowerCase(Locale.ROOT).replace("_", "").replace("-", "");
  }

  /**
   * Whether at most this many edits turn the rest of {@code a} into the rest of {@code b}. Swapping
   * two adjacent letters is one edit.
   */
  private static boolean isWithin(int edits, String a, int fromA, String b, int fromB) {
    int i = fromA;
    int j = fromB;
    while (i < a.length() && j < b.length() && a.charAt(i) == b.charAt(j)) {
      i++;
      j++;
    }
    if (i == a.length() || j == b.length()) {
      return a.length() - i + b.length() - j <= edits;
    }
    boolean swapped = a.regionMatches(i, b, j + 1, 1) && a.regionMatches(i + 1, b, j, 1);
    return edits > 0
        && (isWithin(edits - 1, a, i + 1, b, j + 1)
            || isWithin(edits - 1, a, i + 1, b, j)
            || isWithin(edits - 1, a, i, b, j + 1)
            || (swapped && isWithin(edits - 1, a, i + 2, b, j + 2)));
  }
}
