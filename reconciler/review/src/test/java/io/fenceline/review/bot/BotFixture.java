package io.fenceline.review.bot;

import io.fenceline.core.planchange.CommitProgress;
import io.fenceline.core.whatif.Preview;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.review.forge.CommitStatus;
import io.fenceline.review.forge.Forge;
import io.fenceline.review.forge.ForgeException;
import io.fenceline.review.forge.PullRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A forge that records its calls, a cluster that a test sets, and a clock that a test moves. */
abstract class BotFixture implements Forge, RepositoryApi {
  final List<PullRequest> pulls = new ArrayList<>();

  /** By the start of the calls that fail with it. */
  final Map<String, ForgeException> refusals = new HashMap<>();

  Duration now = Duration.ZERO;
  int failures;
  final ForgeHealth health = new ForgeHealth(() -> now, () -> failures++);
  boolean leads = true;
  String head = "base1";
  CommitProgress progress = CommitProgress.APPLIED;
  private final List<String> calls = new ArrayList<>();
  private long prompts;

  /** The calls that a job makes in so many seconds. */
  List<String> run(Runnable job, int seconds) {
    calls.clear();
    for (int step = 0; step < seconds * 5; step++) {
      job.run();
      now = now.plusMillis(200);
    }
    return List.copyOf(calls);
  }

  private void record(String call) throws ForgeException {
    calls.add(call);
    for (Map.Entry<String, ForgeException> refusal : refusals.entrySet()) {
      if (call.startsWith(refusal.getKey())) {
        throw refusal.getValue();
      }
    }
  }

  @Override
  public List<PullRequest> openPullRequests(String baseBranch) throws ForgeException {
    record("list");
    return List.copyOf(pulls);
  }

  @Override
  public Optional<PullRequest> pullRequest(int number) {
    return pulls.stream().filter(pull -> pull.number() == number).findAny();
  }

  @Override
  public void comment(int number, String key, String markdown, boolean create)
      throws ForgeException {
    record((create ? "comment " : "correct ") + number);
  }

  @Override
  public void status(String commit, CommitStatus status) throws ForgeException {
    record("status " + commit + " " + status.state() + " " + status.description());
  }

  @Override
  public boolean leads() {
    return leads;
  }

  @Override
  public List<Plan> plansInForce() {
    throw new AssertionError("only a review asks");
  }

  @Override
  public Map<NodeName, NodeDrivers> toolkits() {
    throw new AssertionError("only a review asks");
  }

  @Override
  public List<Preview> preview(List<Plan> plans) {
    throw new AssertionError("only a review asks");
  }

  @Override
  public Optional<String> head() {
    return Optional.of(head);
  }

  @Override
  public Optional<Rollout> rollout() {
    return Optional.of(new Rollout(head, progress));
  }

  @Override
  public void requestGitRefresh() {
    prompts++;
  }

  @Override
  public long lastGitRefreshRequest() {
    return prompts;
  }
}
