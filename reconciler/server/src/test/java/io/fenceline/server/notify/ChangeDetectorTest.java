package io.fenceline.server.notify;

import static io.fenceline.server.metrics.SampleStatuses.atStandby;
import static io.fenceline.server.metrics.SampleStatuses.plan;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.state.Phase;
import io.fenceline.server.metrics.SampleStatuses;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The changes that are in no history, on a simulated clock. */
class ChangeDetectorTest {
  private static final Finding LAGS = atStandby(Finding.Code.LAGGING, "dc2 lags");

  private final Timeline time = new Timeline(1);
  private final SampleStatuses seen = new SampleStatuses();
  private final List<Notification> told = new ArrayList<>();

  @BeforeEach
  void start() {
    new ChangeDetector(
            seen::cluster, each -> seen.plans.forEach(each), new SimProcess(time, 1), told::add)
        .start();
    assertThat(after(60)).containsExactly("NODE_STARTED", "LEADER_ELECTED");
  }

  @Test
  void aBriefLossOfQuorumIsIgnoredAndAnOutageIsReportedOnce() {
    seen.viewAge = Duration.ofSeconds(3);
    assertThat(after(4)).isEmpty();
    seen.viewAge = Duration.ZERO;
    assertThat(after(60)).isEmpty();

    seen.viewAge = Duration.ofSeconds(3);
    seen.peerIsLive = false;
    assertThat(after(600)).as("an old view says nothing of peers").containsExactly("QUORUM_LOST");
    seen.viewAge = Duration.ZERO;
    seen.peerIsLive = true;
    assertThat(after(60)).containsExactly("QUORUM_REGAINED");
  }

  @Test
  void onlyTheLeaderReportsOnOthersAndANewLeaderRepeatsOpenProblems() {
    List<String> wrong = List.of("NODE_SILENT", "SOURCE_STALE", "CANNOT_FAIL_OVER");
    seen.peerIsLive = false;
    seen.gitIsReachable = false;
    seen.plans = List.of(plan("erp", Phase.ACTIVE, LAGS));
    assertThat(after(600)).containsExactlyInAnyOrderElementsOf(wrong);
    assertThat(told).extracting(Notification::message).contains("dc2 lags", "Git cannot be read");

    seen.leader = "n2";
    assertThat(after(600)).isEmpty();
    seen.leader = "n1";
    assertThat(after(600)).hasSize(4).startsWith("LEADER_ELECTED").containsAll(wrong);

    seen.peerIsLive = true;
    seen.gitIsReachable = true;
    seen.plans = List.of(plan("erp", Phase.ACTIVE));
    assertThat(after(600))
        .containsExactlyInAnyOrder("NODE_BACK", "SOURCE_CURRENT", "CAN_FAIL_OVER");
  }

  @Test
  void briefLagAndAFailoverItselfAreNoLossOfReadiness() {
    seen.plans = List.of(plan("erp", Phase.ACTIVE, LAGS));
    assertThat(after(25)).isEmpty();
    seen.plans = List.of(plan("erp", Phase.BLOCKED, LAGS));
    assertThat(after(600)).isEmpty();
    seen.plans = List.of(plan("erp", Phase.ACTIVE, LAGS));
    assertThat(after(25)).isEmpty();
  }

  @Test
  void blockedCommitsAreReportedOnceUnlessTheyAreBrief() {
    Finding blocked = atStandby(Finding.Code.COMMITS_BLOCKED, "commits wait");
    seen.plans = List.of(plan("erp", Phase.ACTIVE, blocked));
    assertThat(after(4)).isEmpty();
    assertThat(after(600)).containsOnlyOnce("COMMITS_BLOCKED");
    seen.plans = List.of(plan("erp", Phase.STOPPED));
    assertThat(after(600)).doesNotContain("COMMITS_RESUMED");
  }

  @Test
  void theManualListsEveryEvent() throws IOException {
    String manual =
        Files.readString(
            Path.of(System.getProperty("fenceline.root"), "docs/reference/metrics.md"));
    assertThat(Notification.EVENTS).allMatch(event -> manual.contains("`" + event + "`"));
  }

  @Test
  void aSelfFenceIsReportedOnceWithoutTheStore() throws IOException {
    try (FakeWebhookReceiver webhook = new FakeWebhookReceiver()) {
      NotifyReceiver slack =
          new NotifyReceiver(
              ReceiverType.SLACK, NotifySecret.inVariable("URL", webhook.url()), null);
      NotifyConfig config =
          new NotifyConfig(List.of(slack), NotifyConfig.events(List.of("DEFAULT")), null);
      try (Notifier notifier = new Notifier(config, new NodeName("n1"))) {
        for (int left : List.of(60, 1, 0, 0, 0)) {
          notifier.selfFenceIn(seen.plans.get(0).plan(), LAGS.site(), Duration.ofSeconds(left));
        }
        await().atMost(Duration.ofMinutes(2)).until(() -> !webhook.requests.isEmpty());
      }
      assertThat(webhook.requests)
          .singleElement()
          .extracting(FakeWebhookReceiver.Request::body)
          .asString()
          .containsOnlyOnce("SELF_FENCING erp");
    }
  }

  private List<String> after(int seconds) {
    told.clear();
    time.run(Duration.ofSeconds(seconds));
    return told.stream().map(Notification::event).toList();
  }
}
