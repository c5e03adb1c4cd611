package io.fenceline.review;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.fenceline.core.whatif.Preview;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.PlanName;
import io.fenceline.review.Review.PlanReview;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Words a review as sections, for the terminal and for {@link ReviewComment}. The text is not
 * escaped yet.
 */
public final class ReviewText {
  private static final int SHORT_ID_CHARS = 12;
  private static final int MIN_GROUPED_DANGERS = 4;
  private static final int NAMES_IN_A_SENTENCE = 10;
  private static final int NAMES_IN_A_LINE = 8;

  /**
   * A titled part.
   *
   * @param points sentences
   * @param listing lines whose layout matters
   * @param forMany whether it stands for several plans, and so is better cut than left out
   */
  record Section(String title, List<String> points, List<String> listing, boolean forMany) {
    Section(String title, List<String> points, List<String> listing) {
      this(title, points, listing, false);
    }
  }

  private ReviewText() {}

  /** For a terminal. */
  public static List<String> text(Review review) {
    List<String> lines = new ArrayList<>(List.of("Dry run: " + review.summary(), basis(review)));
    for (Section section : sections(review)) {
      lines.add("");
      lines.add(section.title() + ":");
      section.points().forEach(point -> lines.add("  * " + point));
      section.listing().forEach(line -> lines.add("  " + line));
    }
    return lines;
  }

  static String basis(Review review) {
    Review.LiveSource live = review.live();
    String merging = "Merging " + shortId(review.head()) + " into " + shortId(review.base());
    if (live != null) {
      return merging + ", with the live state.";
    }
    return merging + (review.plans().isEmpty() ? "." : ", without the live state.");
  }

  static String shortId(String commit) {
    return commit.substring(0, Math.min(commit.length(), SHORT_ID_CHARS));
  }

  static List<Section> sections(Review review) {
    List<Section> sections = new ArrayList<>();
    sections.add(new Section("Errors", List.of(), review.errors()));
    sections.add(new Section("Dangers", dangers(review.dangers()), List.of()));
    sections.add(new Section("Notes", review.notes(), List.of()));
    sections.removeIf(section -> section.points().isEmpty() && section.listing().isEmpty());
    Map<PlanName, Integer> rank = new HashMap<>();
    review.dangers().forEach(danger -> rank.putIfAbsent(danger.plan(), rank.size()));
    review.plans().stream()
        .sorted(Comparator.comparing(plan -> rank.getOrDefault(plan.plan(), rank.size())))
        .collect(groupingBy(ReviewText::groupingKey, LinkedHashMap::new, toList()))
        .values()
        .forEach(alike -> sections.add(alike.size() == 1 ? plan(alike.get(0)) : group(alike)));
    return sections;
  }

  /** A danger that many plans have in the same words is listed once. */
  private static List<String> dangers(List<Danger> dangers) {
    Map<String, List<PlanName>> plans =
        dangers.stream().collect(groupingBy(Danger::message, mapping(Danger::plan, toList())));
    Set<String> points = new LinkedHashSet<>();
    Set<String> said = new HashSet<>();
    for (Danger danger : dangers) {
      List<PlanName> alike = plans.getOrDefault(danger.message(), List.of());
      if (danger.code() == Danger.Code.MOVES || alike.size() < MIN_GROUPED_DANGERS) {
        points.add(danger.plan() + " " + danger.message());
      } else if (said.add(danger.message())) {
        points.add(
            "Each of %d plans (%s) %s"
                .formatted(alike.size(), joinFirst(alike, NAMES_IN_A_SENTENCE), danger.message()));
      }
    }
    return List.copyOf(points);
  }

  /** Equal for plans that templates or Devices change in the same way. */
  private static List<?> groupingKey(PlanReview plan) {
    boolean moves = plan.live() != null && plan.live().move() != null;
    return plan.from().isEmpty() || moves
        ? List.of(plan.plan())
        : List.of(plan.from(), plan.changes());
  }

  private static Section group(List<PlanReview> plans) {
    Map<String, List<PlanName>> saidOf = new LinkedHashMap<>();
    for (PlanReview plan : plans) {
      for (String point : plan(plan).points()) {
        saidOf.computeIfAbsent(point, unused -> new ArrayList<>()).add(plan.plan());
      }
    }
    List<String> points = new ArrayList<>();
    saidOf.forEach(
        (point, names) ->
            points.add(
                (names.size() == plans.size() ? "Each" : joinFirst(names, NAMES_IN_A_SENTENCE))
                    + ": "
                    + point));
    List<String> listing =
        new ArrayList<>(plans.get(0).changes().stream().map(FieldChange::line).toList());
    listing.addAll(List.of("", "The plans:"));
    List<PlanName> names = plans.stream().map(PlanReview::plan).sorted().toList();
    for (int from = 0; from < names.size(); from += NAMES_IN_A_LINE) {
      int to = Math.min(names.size(), from + NAMES_IN_A_LINE);
      listing.add("  " + joinFirst(names.subList(from, to), NAMES_IN_A_LINE));
    }
    return new Section(plans.size() + " plans " + how(plans.get(0)), points, listing, true);
  }

  static String joinFirst(Collection<PlanName> plans, int most) {
    return plans.stream().limit(most).map(PlanName::value).collect(joining(", "))
        + (plans.size() > most ? " and " + (plans.size() - most) + " more" : "");
  }

  private static String how(PlanReview plan) {
    String kind = plan.kind().name().toLowerCase(Locale.ROOT);
    return "("
        + kind
        + (plan.from().isEmpty() ? "" : ", from " + String.join(" and ", plan.from()))
        + ")";
  }

  private static Section plan(PlanReview plan) {
    List<String> points = new ArrayList<>();
    List<String> listing = new ArrayList<>(plan.changes().stream().map(FieldChange::line).toList());
    Preview live = plan.live();
    if (live != null) {
      points.add(effect(live));
      findings("Held", live.held(), points);
      live.actions().forEach(action -> points.add("Immediately: " + action));
      Preview.MovePreview move = live.move();
      if (move != null) {
        move(move, points, listing);
      }
      afterwards(live, points);
    } else if (plan.kind() == Review.Kind.REMOVED) {
      points.add("It is no longer in any file.");
    }
    return new Section(plan.plan() + " " + how(plan), points, listing);
  }

  private static String effect(Preview live) {
    String now =
        "Now %s%s at generation %s. "
            .formatted(
                live.state(), live.owner() == null ? "" : " on " + live.owner(), live.generation());
    return switch (live.effect()) {
      case CREATED -> "It would be PENDING until it is adopted. Adoption does not fence any site.";
      case UNCHANGED -> now + "The settings in force would not change.";
      case APPLIED -> now + "The change would apply immediately.";
      case PARTLY_HELD -> now + "Only the safe part of the change would apply immediately.";
      case HELD -> now + "The change would be held.";
      case ORPHANED -> now + "It would stay enforced, as an orphan.";
      case RETIRED -> now + "It would be retired. No workload is stopped or changed.";
      case REVIVED -> now + "It would be FROZEN until an admin runs fenceline recover.";
    };
  }

  private static void move(Preview.MovePreview move, List<String> points, List<String> listing) {
    DryRun run = move.dryRun();
    points.add(
        "The move to "
            + move.to()
            + switch (move.fate()) {
              case RUNS ->
                  " would run, according to the latest readings. The devices are read again after the merge.";
              case STALE -> " is stale, and would never run.";
              case REFUSED -> " would be refused.";
            });
    findings("Refused", run.refusals(), points);
    findings("May be blocked", run.blockers(), points);
    if (!run.steps().isEmpty()) {
      points.add("Data at risk: " + run.dataAtRisk());
      run.debts().forEach(site -> points.add(site + " would owe a fence."));
      listing.add("");
      listing.add(
          run.allowed() ? "The move, in order:" : "The steps of the move, if it were not refused:");
    }
    int number = 0;
    for (DryRun.Step step : run.steps()) {
      listing.add("%3d. %s".formatted(++number, step.text()));
    }
  }

  private static void afterwards(Preview live, List<String> points) {
    if (live.effect() == Preview.Effect.RETIRED || live.effect() == Preview.Effect.CREATED) {
      return;
    }
    live.replication().describe().ifPresent(answer -> points.add("Right now " + answer + "."));
    if (live.canFailOverAfter()) {
      points.add("Afterwards it could fail over.");
    } else {
      points.add(
          "Afterwards it could not fail over"
              + (live.canFailOverNow() ? "." : ", and it cannot now either."));
      findings("Because", live.cannotFailOver(), points);
    }
    if (!live.unread().isEmpty()) {
      points.add(
          "This assumes that the new settings of %s work. They have not been tested, so run fenceline check after merging."
              .formatted(String.join(", ", live.unread())));
    }
    if (live.unread().stream().anyMatch(target -> target.startsWith(live.owner() + "/"))) {
      points.add(
          "New settings for the primary's workload or probe apply only after a check with them finds it running.");
    }
  }

  private static void findings(String title, List<Finding> findings, List<String> points) {
    findings.forEach(it -> points.add(title + ": " + it.text()));
  }
}
