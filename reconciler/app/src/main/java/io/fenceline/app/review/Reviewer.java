package io.fenceline.app.review;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.fenceline.app.review.Review.Kind;
import io.fenceline.app.review.Review.PlanReview;
import io.fenceline.app.review.Review.Result;
import io.fenceline.app.source.PlanReader;
import io.fenceline.app.source.ReadResult;
import io.fenceline.app.source.git.Proposal;
import io.fenceline.core.merge.Preview;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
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

/** Makes the review of one proposal. It reads Git objects, and asks one question of a node. */
public final class Reviewer {
  private final PlanReader reader;
  private final Proposal proposal;
  private final List<String> notes = new ArrayList<>();
  private final List<Danger> dangers = new ArrayList<>();
  private final List<PlanReview> plans = new ArrayList<>();

  private Map<PlanName, List<Danger>> againstStored = Map.of();

  /** Gets at the live state. */
  public interface Live {
    /** Empty, perhaps with a note that says why, if there is none to be had. */
    Optional<LiveState> ask(Proposal proposal, List<String> notes) throws IOException;
  }

  private Reviewer(PlanReader reader, Proposal proposal) {
    this.reader = reader;
    this.proposal = proposal;
  }

  public static Review review(PlanReader reader, Proposal proposal, Live live) throws IOException {
    return new Reviewer(reader, proposal).run(live);
  }

  private Review run(Live source) throws IOException {
    if (!proposal.obstacles().isEmpty()) {
      return review(Result.CONFLICT, proposal.obstacles(), null);
    }
    ReadResult merged = reader.read(proposal.merged(), List.of());
    if (!proposal.changesFiles()) {
      if (!merged.isValid()) {
        notes.add("The base is invalid already: this change touches no plan file.");
      }
      return review(merged.isValid() ? Result.SAME : Result.INVALID, merged.errors(), null);
    }
    if (!merged.isValid()) {
      return review(Result.INVALID, merged.errors(), null);
    }
    LiveState live = source.ask(proposal, notes).orElse(null);
    if (live != null && !live.errors().isEmpty()) {
      notes.add("The files are valid by themselves; node " + live.node() + " would refuse them.");
      return review(Result.INVALID, live.errors(), live);
    }
    if (live != null) {
      againstStored = live.dangers().stream().collect(groupingBy(Danger::plan));
    }
    compare(base(), merged, live == null ? List.of() : live.plans());
    boolean same = plans.stream().allMatch(plan -> plan.kind() == Kind.UNCHANGED);
    return review(same ? Result.SAME : Result.DIFFERS, List.of(), live);
  }

  /** A server keeps to the last valid commit, so that is what a mend of the branch changes. */
  private ReadResult base() throws IOException {
    for (String commit : proposal.baseAndEarlier()) {
      ReadResult read = reader.read(proposal.at(commit), List.of());
      if (read.isValid()) {
        if (!commit.equals(proposal.base())) {
          notes.add(
              "The base is invalid, so the changes are from the last valid commit, "
                  + Sections.brief(commit)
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
    Origins origins = new Origins(base.lineages(), merged.lineages());
    Map<PlanName, Preview> live = byName(previews, Preview::plan);
    Stream.of(before.keySet(), after.keySet(), live.keySet())
        .flatMap(names -> names.stream())
        .distinct()
        .sorted()
        .filter(
            name -> live.containsKey(name) || !Objects.equals(before.get(name), after.get(name)))
        .forEach(name -> add(name, before.get(name), after.get(name), live.get(name), origins));
    dangers.addAll(SharingDangers.between(base.plans(), merged.plans()));
    dangers.sort(Comparator.comparing(Danger::code));
  }

  private void add(
      PlanName name,
      @Nullable Plan before,
      @Nullable Plan after,
      @Nullable Preview live,
      Origins origins) {
    List<Change> changes = Change.between(before, after);
    Kind kind = kind(before, after, changes);
    if (kind == Kind.UNCHANGED && live == null) {
      return;
    }
    List<String> from =
        before == null || after == null ? List.of() : origins.of(before, after, changes);
    plans.add(new PlanReview(name, kind, changes, from, live));
    // A file that comes back changes the orphan, which only the node knows.
    boolean comesBack = kind == Kind.ADDED && live != null;
    (comesBack ? againstStored.getOrDefault(name, List.of()) : PlanDangers.between(before, after))
        .stream()
            .filter(danger -> live == null || danger.code() != Danger.Code.MOVES)
            .forEach(dangers::add);
    if (live != null) {
      dangers.addAll(LiveDangers.of(live));
    }
  }

  private static Kind kind(@Nullable Plan before, @Nullable Plan after, List<Change> changes) {
    if (after == null) {
      return before == null ? Kind.UNCHANGED : Kind.REMOVED;
    }
    return before == null ? Kind.ADDED : changes.isEmpty() ? Kind.UNCHANGED : Kind.CHANGED;
  }

  private Review review(Result result, List<String> errors, @Nullable LiveState live)
      throws IOException {
    if (live != null && !proposal.base().equals(live.accepted())) {
      String accepted = live.accepted();
      notes.add(
          "Node %s has accepted %s, not the base. Merging brings in what lies between as well."
              .formatted(live.node(), accepted == null ? "no commit" : Sections.brief(accepted)));
    }
    if (live != null && live.awaitingApproval()) {
      notes.add("The branch waits for an admin's approval, and so would this: fenceline status");
    }
    return new Review(
        proposal.base(),
        proposal.head(),
        result,
        proposal.changesFiles(),
        errors,
        List.copyOf(dangers),
        List.copyOf(plans),
        List.copyOf(notes),
        live == null ? null : new Review.Witness(live.node(), live.accepted()));
  }

  static <T> Map<PlanName, T> byName(List<T> items, Function<T, PlanName> name) {
    return items.stream().collect(toMap(name, Function.identity()));
  }
}
