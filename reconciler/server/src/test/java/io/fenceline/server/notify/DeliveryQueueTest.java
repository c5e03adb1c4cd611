package io.fenceline.server.notify;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.NodeName;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Order, retries and bounds, on a simulated clock. */
class DeliveryQueueTest {
  private final Timeline time = new Timeline(1);
  private final List<EventBatch> sent = new ArrayList<>();
  private final List<Long> seconds = new ArrayList<>();
  private Supplier<DeliveryResult> answer = DeliveryResult.Delivered::new;
  private DeliveryQueue deliveries = courier(ReceiverType.WEBHOOK);

  @Test
  void eventsGoInOrderAHundredAtATime() {
    offer(0, 250);
    assertThat(sent).as("nothing is sent on the thread that offers").isEmpty();
    time.run(Duration.ofSeconds(1));
    assertThat(sent).extracting(batch -> batch.events().size()).containsExactly(100, 100, 50);
    assertThat(sent).extracting(EventBatch::id).doesNotHaveDuplicates();
    assertThat(messages()).containsExactlyElementsOf(numbers(0, 250));
    assertThat(deliveries.counts()).isEqualTo(new DeliveryQueue.Counts(0, 250, 0));
    assertThat(deliveries.idle()).isDone();
  }

  @Test
  void aFailedBatchIsRetriedWithBackOffAndLaterEventsWait() {
    answer = () -> new DeliveryResult.Failed("status 503");
    offer(0, 1);
    time.run(Duration.ofSeconds(10));
    offer(1, 2);
    time.run(Duration.ofMinutes(3));
    assertThat(seconds).containsExactly(0L, 1L, 3L, 7L, 15L, 31L, 63L, 123L, 183L);
    assertThat(sent).containsOnly(sent.get(0));
    assertThat(deliveries.failingFor().toSeconds()).isEqualTo(189);

    answer = DeliveryResult.Delivered::new;
    time.run(Duration.ofMinutes(1));
    assertThat(messages()).endsWith("0", "1");
    assertThat(deliveries.counts()).isEqualTo(new DeliveryQueue.Counts(0, 2, 0));
    assertThat(deliveries.failingFor()).isZero();
  }

  @Test
  void retryAfterIsObeyedForUpToTenMinutes() {
    answer =
        () ->
            new DeliveryResult.Failed(
                "status 429", Duration.ofSeconds(sent.size() == 1 ? 30 : 9999));
    offer(0, 1);
    time.run(Duration.ofMinutes(11));
    assertThat(seconds).containsExactly(0L, 30L, 630L);
  }

  @Test
  void droppedEventsAreCountedAndReportedOnce() {
    answer = () -> new DeliveryResult.Failed("timed out");
    offer(0, 2);
    time.run(Duration.ofHours(2));
    assertThat(seconds.get(seconds.size() - 1)).isBetween(3540L, 3600L);

    sent.clear();
    answer = () -> new DeliveryResult.Refused("status 400");
    offer(2, 3);
    time.run(Duration.ofMinutes(1));
    answer = DeliveryResult.Delivered::new;
    for (int i = 3; i < 5; i++) {
      offer(i, i + 1);
      time.run(Duration.ofMinutes(1));
    }
    assertThat(sent).extracting(EventBatch::dropped).containsExactly(2L, 3L, 0L);
    assertThat(deliveries.counts()).isEqualTo(new DeliveryQueue.Counts(0, 2, 3));
  }

  @Test
  void aFullQueueKeepsTheNewest() {
    offer(0, 10_005);
    assertThat(deliveries.counts()).isEqualTo(new DeliveryQueue.Counts(10_000, 0, 5));
    time.run(Duration.ofSeconds(1));
    assertThat(sent.get(0).dropped()).isEqualTo(5);
    assertThat(messages()).isEqualTo(numbers(5, 10_005));
  }

  @Test
  void aFaultInSendingDoesNotStopTheQueue() {
    answer =
        () -> {
          answer = DeliveryResult.Delivered::new;
          throw new IllegalStateException();
        };
    offer(0, 1);
    time.run(Duration.ofSeconds(2));
    assertThat(deliveries.counts().delivered()).isOne();
  }

  @Test
  void slackGetsABurstOfEventsAsOneMessageASecond() {
    deliveries = courier(ReceiverType.SLACK);
    offer(0, 10_001);
    time.run(Duration.ofMillis(100));
    offer(0, 1);
    time.run(Duration.ofSeconds(5));
    assertThat(seconds).containsExactly(0L, 1L);
    assertThat(slackText(sent.get(0)))
        .hasLineCount(13)
        .startsWith("Fenceline, node n1\n1 earlier event(s) could not be delivered\nNODE_BACK: 1\n")
        .endsWith("NODE_BACK: 10\nand 9990 more NODE_BACK");
  }

  @Test
  void inSlackAnOperatorsWordsStayOneLineOfText() {
    String why = "<!channel> & <https://example.com|here>\nCOMPLETED " + "😀".repeat(400);
    Notification started =
        new Notification("STARTED", Instant.EPOCH, "go", null, null, null, null, "ann", why);
    assertThat(slackText(new EventBatch("id", new NodeName("n1"), 0, List.of(started))))
        .hasLineCount(2)
        .contains("STARTED: go (ann: &lt;!channel&gt; &amp; &lt;https://example.com|here&gt;")
        .endsWith("😀…");
  }

  private static String slackText(EventBatch batch) {
    return Json.MAPPER.readTree(ReceiverType.SLACK.body(batch)).path("text").asString();
  }

  private DeliveryQueue courier(ReceiverType type) {
    return new DeliveryQueue(
        new NodeName("n1"),
        type,
        new SimProcess(time, 1),
        batch -> {
          sent.add(batch);
          seconds.add(time.now().toSeconds());
          return CompletableFuture.completedFuture(answer.get());
        });
  }

  private void offer(int from, int until) {
    numbers(from, until)
        .forEach(
            text ->
                deliveries.offer(
                    Notification.of(Notification.Change.NODE_BACK, Instant.EPOCH, text)));
  }

  private static List<String> numbers(int from, int until) {
    return IntStream.range(from, until).mapToObj(Integer::toString).toList();
  }

  private List<String> messages() {
    return sent.stream()
        .flatMap(batch -> batch.events().stream())
        .map(Notification::message)
        .toList();
  }
}
