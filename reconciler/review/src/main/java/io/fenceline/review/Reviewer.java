package io.fenceline.review;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.fenceline.core.whatif.Preview;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.git.TrialMerge;
import io.fenceline.review.Review.Kind;
import io.fenceline.review.Review.PlanReview;
import io.fenceline.review.Review.Result;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reviews one merge, for {@code fenceline diff} and for the forge bot. It validates the merged plan
 * files, compares them with the base, and adds a node's dry run if it can get one.
 */
public final class Reviewer {
  private final PlanReader reader;
  private final TrialMerge trialMerge;
  private final List<String> notes = new ArrayList<>();
  private final List<Danger> dangers = new ArrayList<>();
  private final List<PlanReview> plans = new ArrayList<>();

  private Map<PlanName, List<Danger>> dangersAgainstStoredPlans = Map.of();

  /** Asks a node for its dry run of the merged files. */
  public interface LiveStateSource {
    /** Empty if no node is asked or none answers. It may add the reason to {@code notes}. */
    Optional<LiveState> ask(TrialMerge trialMerge, List<String> notes) throws IOException;
  }

  private Reviewer(PlanReader reader, TrialMerge trialMerge) {
    this.reader = reader;
    this.trialMerge = trialMerge;
  }

  public static Review review(
      PlanReader reader, TrialMerge trialMerge, LiveStateSource liveStateSource)
      throws IOException {
    return new Reviewer(reader, trialMerge).run(liveStateSource);
  }

  private Review run(LiveStateSource source) throws IOException {
    if (!trialMerge.conflicts().isEmpty()) {
      return review(Result.CONFLICT, trialMerge.conflicts(), null);
    }
    ReadResult merged = reader.read(trialMerge.merged(), List.of());
    if (!trialMerge.changesFiles()) {
      if (!merged.isValid()) {
        notes.add("The base was already invalid. This change touches no plan file.");
      }
      return review(merged.isValid() ? Result.SAME : Result.INVALID, merged.errors(), null);
    }
    if (!merged.isValid()) {
      return review(Result.INVALID, merged.errors(), null);
    }
    LiveState live = source.ask(trialMerge, notes).orElse(null);
    if (live != null && !live.errors().isEmpty()) {
      notes.add("The files are valid by themselves; node " + live.node() + " would refuse them.");
      return review(Result.INVALID, live.errors(), live);
    }
    if (live != null) {
      dangersAgainstStoredPlans = live.dangers().stream().collect(groupingBy(Danger::plan));
    }
    compare(base(), merged, live == null ? List.of() : live.plans());
    boolean same = plans.stream().allMatch(plan -> plan.kind() == Kind.UNCHANGED);
    return review(same ? Result.SAME : Result.DIFFERS, List.of(), live);
  }

  /**
   * The plans to compare with. If the base is invalid, the servers still run the last valid commit,
   * so that is what a merge would change.
   */
  private ReadResult base() throws IOException {
    for (String commit : trialMerge.baseAndEarlier()) {
      ReadResult read = reader.read(trialMerge.at(commit), List.of());
      if (read.isValid()) {
        if (!commit.equals(trialMerge.base())) {
          notes.add(
              "The base is invalid, so the changes are from the last valid commit, "
                  + ReviewText.shortId(commit)
                  + ".");
        }
        return read;
      }
    }
    notes.add(
        "The base and the commits just before it are invalid, so every plan is shown as new.");
    return new ReadResult(List.of(), List.of(), Map.of());
  }

  private void compare(ReadResult base, ReadResult merged, List<Preview> previews) {
    Map<PlanName, Plan> before = byName(base.plans(), Plan::name);
    Map<PlanName, Plan> after = byName(merged.plans(), Plan::name);
    ChangeOrigins origins = new ChangeOrigins(base.templates(), merged.templates());
    Map<PlanName, Preview> live = byName(previews, Preview::plan);
    Stream.of(before.keySet(), after.keySet(), live.keySet())
        .flatMap(names -> names.stream())
        .distinct()
        .sorted()
        .filter(
            name -> live.containsKey(name) || !Objects.equals(before.get(name), after.get(name)))
        .forEach(name -> add(name, before.get(name), after.get(name), live.get(name), origins));
    dangers.addAll(SharedDeviceDangers.between(base.plans(), merged.plans()));
    dangers.sort(Comparator.comparing(Danger::code));
  }

  private void add(
      PlanName name,
      @Nullable Plan before,
      @Nullable Plan after,
      @Nullable Preview live,
      ChangeOrigins origins) {
    List<FieldChange> changes = FieldChange.between(before, after);
    Kind kind = kind(before, after, changes);
    if (kind == Kind.UNCHANGED && live == null) {
      return;
    }
    List<String> from =
        before == null || after == null ? List.of() : origins.of(before, after, changes);
    plans.add(new PlanReview(name, kind, changes, from, live));
    // In Git a restored file looks like a new plan. Only the node has the orphan to compare it
    // with.
    boolean comesBack = kind == Kind.ADDED && live != null;
    (comesBack
            ? dangersAgainstStoredPlans.getOrDefault(name, List.of())
            : PlanDangers.between(before, after))
        .stream()
            .filter(danger -> live == null || danger.code() != Danger.Code.MOVES)
            .forEach(dangers::add);
    if (live != null) {
      dangers.addAll(LiveDangers.of(live));
    }
  }

  private static Kind kind(@Nullable Plan before, @Nullable Plan after, List<FieldChange> changes) {
    if (after == null) {
      return before == null ? Kind.UNCHANGED : Kind.REMOVED;
    }
    return before == null ? Kind.ADDED : changes.isEmpty() ? Kind.UNCHANGED : Kind.CHANGED;
  }

  private Review review(Result result, List<String> errors, @Nullable LiveState live)
      throws IOException {
    if (live != null && !trialMerge.base().equals(live.accepted())) {
      String accepted = live.accepted();
      notes.add(
          "Node %s has accepted %s, not the base. Merging also applies the commits between the two."
              .formatted(
                  live.node(), accepted == null ? "no commit" : ReviewText.shortId(accepted)));
    }
    if (live != null && live.awaitingApproval()) {
      notes.add(
          "The branch is waiting for an admin's approval, so this change would wait too. See: fenceline status");
    }
    return new Review(
        trialMerge.base(),
        trialMerge.head(),
        result,
        trialMerge.changesFiles(),
        errors,
        List.copyOf(dangers),
        List.copyOf(plans),
        List.copyOf(notes),
        live == null ? null : new Review.LiveSource(live.node(), live.accepted()));
  }

  static <T> Map<PlanName, T> byName(List<T> items, Function<T, PlanName> name) {
    return items.stream().collect(toMap(name, Function.identity()));
  }
}
