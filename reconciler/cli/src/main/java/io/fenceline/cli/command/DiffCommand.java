package io.fenceline.cli.command;

import io.fenceline.api.ApiPath;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.files.PlanArchive;
import io.fenceline.plans.git.GitOptions;
import io.fenceline.plans.git.TrialMerge;
import io.fenceline.review.LiveState;
import io.fenceline.review.Review;
import io.fenceline.review.ReviewComment;
import io.fenceline.review.ReviewPublisher;
import io.fenceline.review.ReviewText;
import io.fenceline.review.Reviewer;
import io.fenceline.review.forge.CiContext;
import io.fenceline.review.forge.Forge;
import io.fenceline.review.forge.ForgeException;
import io.fenceline.review.forge.PullRequest;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fenceline diff}. */
@Command(
    name = "diff",
    description =
        "Show what merging a commit would do. Exits 0 if no plan changes, 1 if one does, and 2 for invalid plans or an error.")
final class DiffCommand extends Subcommand {
  private enum Output {
    TEXT,
    MARKDOWN,
    JSON
  }

  @Option(
      names = "--repo",
      paramLabel = "DIR",
      description = "A clone of the plans repository. Default: the current directory.")
  private Path repo = Path.of(".");

  @Option(
      names = "--base",
      paramLabel = "REV",
      description = "The branch or commit to merge into. Required without --comment.")
  private @Nullable String base;

  @Option(
      names = "--head",
      paramLabel = "REV",
      description = "The branch or commit to merge. Default: HEAD.")
  private @Nullable String head;

  @Option(
      names = "--path",
      paramLabel = "DIR",
      description = "The directory in the repository that contains plans/.")
  private String path = "";

  @Option(
      names = "--offline",
      description = "Do not ask a node for the live state, even if one is configured.")
  private boolean offline;

  @Option(
      names = "--comment",
      description = "In CI: post the result on the job's pull request, and set a commit status.")
  private boolean comment;

  @Option(
      names = "--allow-plain-http",
      description = "Let --comment send the forge's token over plain HTTP to another host.")
  private boolean allowPlainHttp;

  @Option(
      names = "--forge-label",
      paramLabel = "NAME",
      description =
          "The prefix of the commit status's name. Default: fenceline, followed by any --path.")
  private @Nullable String label;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "text (the default), markdown or json.")
  private Output output = Output.TEXT;

  @Mixin private ConnectionFlags nodes = new ConnectionFlags();
  @Mixin private PluginFlag plugins = new PluginFlag();

  /** Errors that fail the command at its end, after the review has been printed and posted. */
  private final List<String> errors = new ArrayList<>();

  @Override
  Exit run() {
    CiContext ci = comment ? CiContext.from(environment()) : null;
    if (ci != null && !allowPlainHttp) {
      SecurityFlags.refusePlainHttp(
          "the forge's URL that the CI gives", ci.forge().apiUrl().toString());
    }
    String name = ReviewPublisher.label(label, folder());
    Review review =
        ci == null
            ? review(required(base), Objects.requireNonNullElse(head, "HEAD"))
            : review(
                Objects.requireNonNullElse(base, "refs/remotes/origin/" + ci.baseBranch()),
                Objects.requireNonNullElse(head, ci.headCommit()));
    print(review);
    if (ci != null) {
      post(ci, new ReviewPublisher(Forge.of(ci.forge()), ci.forge().kind(), name), review);
    }
    if (!errors.isEmpty()) {
      throw new UserException(String.join("; ", errors));
    }
    return switch (review.result()) {
      case SAME -> Exit.DONE;
      case DIFFERS -> Exit.NO;
      case INVALID, CONFLICT -> Exit.COULD_NOT_RUN;
    };
  }

  private String required(@Nullable String revision) {
    if (revision == null) {
      throw usageError("--base is required, as in --base origin/main");
    }
    return revision;
  }

  private String folder() {
    try {
      return GitOptions.folder(path);
    } catch (IllegalArgumentException e) {
      throw usageError(String.valueOf(e.getMessage()));
    }
  }

  private Review review(String into, String from) {
    try (TrialMerge trialMerge = TrialMerge.in(repo, into, from, folder())) {
      return Reviewer.review(
          new PlanReader(plugins.drivers(environment())), trialMerge, this::fetchLiveState);
    } catch (IOException e) {
      throw UserException.of("cannot read " + repo.toAbsolutePath().normalize(), e);
    }
  }

  private Optional<LiveState> fetchLiveState(TrialMerge trialMerge, List<String> notes)
      throws IOException {
    if (offline || !nodes.namesNode(environment())) {
      return Optional.empty();
    }
    byte[] files = PlanArchive.pack(trialMerge.merged());
    try {
      return Optional.of(
          nodes
              .api(environment())
              .query(new ApiPath(LiveState.ROUTE), files)
              .orFail()
              .as(LiveState.class));
    } catch (UserException e) {
      errors.add("no live state: " + e.getMessage());
      notes.add(
          "The live state could not be read, so this does not show whether a change would be held or a move would run.");
      return Optional.empty();
    }
  }

  private void print(Review review) {
    Screen screen = new Screen(out(), output == Output.JSON);
    screen.document(review);
    (output == Output.MARKDOWN
            ? ReviewComment.of(review, Integer.MAX_VALUE).lines().toList()
            : ReviewText.text(review))
        .forEach(screen::line);
  }

  private void post(CiContext ci, ReviewPublisher publisher, Review review) {
    try {
      publisher.postStatus(review);
    } catch (ForgeException e) {
      errors.add(String.valueOf(e.getMessage()));
    }
    try {
      // CI jobs finish in any order. A job for an older commit must not replace the newer comment.
      Optional<PullRequest> now = publisher.forge().pullRequest(ci.number());
      if (now.filter(pull -> !pull.headCommit().equals(review.head())).isPresent()) {
        err()
            .println(
                "fenceline diff: the pull request has moved on to a newer commit, so its comment was not updated");
      } else {
        publisher.postComment(ci.number(), review);
      }
    } catch (ForgeException e) {
      errors.add(String.valueOf(e.getMessage()));
    }
  }
}
