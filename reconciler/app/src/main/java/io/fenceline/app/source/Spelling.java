package io.fenceline.app.source;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** Guesses what a misspelt word was meant to be. */
final class Spelling {
  private static final int MOST_LISTED = 20;
  private static final int LONGEST_WORD = 80;

  private Spelling() {}

  /** The mend for a word that is none of the choices. */
  static String mend(String word, Collection<String> choices) {
    return nearest(word, choices)
        .map(choice -> "did you mean \"" + choice + "\"?")
        .orElseGet(
            () ->
                choices.isEmpty()
                    ? "remove it"
                    : "use one of: "
                        + choices.stream().limit(MOST_LISTED).collect(Collectors.joining(", ")));
  }

  static Optional<String> nearest(String word, Collection<String> choices) {
    if (word.isEmpty() || word.length() > LONGEST_WORD) {
      return Optional.empty();
    }
    String typed = fold(word);
    int tolerated = typed.length() < 6 ? 1 : 2;
    return choices.stream()
        .filter(
            choice -> distance(typed, fold(choice)) <= tolerated || choice.startsWith(word + "_"))
        .min(Comparator.comparingInt(choice -> distance(typed, fold(choice))));
  }

  private static String fold(String word) {
    return word.toLowerCase(Locale.ROOT).replace("_", "").replace("-", "");
  }

  /** Edit distance, with a swap of neighbours as one edit. */
  private static int distance(String a, String b) {
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length()][b.length()];
  }
}
