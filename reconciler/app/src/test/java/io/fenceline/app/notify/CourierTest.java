package io.fenceline.app.notify;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.records.Json;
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
class CourierTest {
  private final Timeline time = new Timeline(1);
  private final List<Parcel> sent = new ArrayList<>();
  private final List<Long> seconds = new ArrayList<>();
  private Supplier<Attempt> answer = Attempt.Delivered::new;
  private Courier courier = courier(Style.WEBHOOK);

  @Test
  void eventsGoInOrderAHundredAtATime() {
    offer(0, 250);
    assertThat(sent).as("nothing is sent on the thread that offers").isEmpty();
    time.run(Duration.ofSeconds(1));
    assertThat(sent).extracting(parcel -> parcel.events().size()).containsExactly(100, 100, 50);
    assertThat(sent).extracting(Parcel::id).doesNotHaveDuplicates();
    assertThat(messages()).containsExactlyElementsOf(numbers(0, 250));
    assertThat(courier.tally()).isEqualTo(new Courier.Tally(0, 250, 0));
    assertThat(courier.idle()).isDone();
  }

  @Test
  void theSameParcelIsSentAgainEverMoreSlowlyAndLaterOnesWait() {
    answer = () -> new Attempt.Failed("status 503");
    offer(0, 1);
    time.run(Duration.ofSeconds(10));
    offer(1, 2);
    time.run(Duration.ofMinutes(3));
    assertThat(seconds).containsExactly(0L, 1L, 3L, 7L, 15L, 31L, 63L, 123L, 183L);
    assertThat(sent).containsOnly(sent.get(0));
    assertThat(courier.failingFor().toSeconds()).isEqualTo(189);

    answer = Attempt.Delivered::new;
    time.run(Duration.ofMinutes(1));
    assertThat(messages()).endsWith("0", "1");
    assertThat(courier.tally()).isEqualTo(new Courier.Tally(0, 2, 0));
    assertThat(courier.failingFor()).isZero();
  }

  @Test
  void aReceiverMayAskForUpToTenMinutes() {
    answer =
        () -> new Attempt.Failed("status 429", Duration.ofSeconds(sent.size() == 1 ? 30 : 9999));
    offer(0, 1);
    time.run(Duration.ofMinutes(11));
    assertThat(seconds).containsExactly(0L, 30L, 630L);
  }

  @Test
  void whatIsGivenUpIsCountedAndToldOnce() {
    answer = () -> new Attempt.Failed("timed out");
    offer(0, 2);
    time.run(Duration.ofHours(2));
    assertThat(seconds.get(seconds.size() - 1)).isBetween(3540L, 3600L);

    sent.clear();
    answer = () -> new Attempt.Refused("status 400");
    offer(2, 3);
    time.run(Duration.ofMinutes(1));
    answer = Attempt.Delivered::new;
    for (int i = 3; i < 5; i++) {
      offer(i, i + 1);
      time.run(Duration.ofMinutes(1));
    }
    assertThat(sent).extracting(Parcel::dropped).containsExactly(2L, 3L, 0L);
    assertThat(courier.tally()).isEqualTo(new Courier.Tally(0, 2, 3));
  }

  @Test
  void aFullQueueKeepsTheNewest() {
    offer(0, 10_005);
    assertThat(courier.tally()).isEqualTo(new Courier.Tally(10_000, 0, 5));
    time.run(Duration.ofSeconds(1));
    assertThat(sent.get(0).dropped()).isEqualTo(5);
    assertThat(messages()).isEqualTo(numbers(5, 10_005));
  }

  @Test
  void aFaultInSendingDoesNotStopTheQueue() {
    answer =
        () -> {
          answer = Attempt.Delivered::new;
          throw new IllegalStateException();
        };
    offer(0, 1);
    time.run(Duration.ofSeconds(2));
    assertThat(courier.tally().delivered()).isOne();
  }

  @Test
  void slackGetsAStormAsOneMessageASecond() {
    courier = courier(Style.SLACK);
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
    Notice started = new Notice("STARTED", Instant.EPOCH, "go", null, null, null, null, "ann", why);
    assertThat(slackText(new Parcel("id", new NodeName("n1"), 0, List.of(started))))
        .hasLineCount(2)
        .contains("STARTED: go (ann: &lt;!channel&gt; &amp; &lt;https://example.com|here&gt;")
        .endsWith("😀…");
  }

  private static String slackText(Parcel parcel) {
    return Json.MAPPER.readTree(Style.SLACK.body(parcel)).path("text").asString();
  }

  private Courier courier(Style style) {
    return new Courier(
        new NodeName("n1"),
        style,
        new SimProcess(time, 1),
        parcel -> {
          sent.add(parcel);
          seconds.add(time.now().toSeconds());
          return CompletableFuture.completedFuture(answer.get());
        });
  }

  private void offer(int from, int until) {
    numbers(from, until)
        .forEach(text -> courier.offer(Notice.of(Notice.Change.NODE_BACK, Instant.EPOCH, text)));
  }

  private static List<String> numbers(int from, int until) {
    return IntStream.range(from, until).mapToObj(Integer::toString).toList();
  }

  private List<String> messages() {
    return sent.stream().flatMap(parcel -> parcel.events().stream()).map(Notice::message).toList();
  }
}
