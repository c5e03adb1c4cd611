package io.fenceline.lab.faults;

import static io.fenceline.lab.sites.Lab.PLAN;

import io.fenceline.lab.faults.Event.Command;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.NodeProcess;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Sends commands to a node that has quorum, and records them. */
record CommandSender(Recorder recorder, StatusPollers watchers) {
  /** A node waits 15 seconds for the leader's reply. */
  private static final Duration TIMEOUT = Duration.ofSeconds(17);

  /** Empty when no node answered. */
  Optional<Api.Answer> send(SuggestedCommand suggestedCommand) {
    Optional<NodeProcess> node = watchers.answering();
    if (node.isEmpty()) {
      return Optional.empty();
    }
    long at = recorder.now();

    try {
      Api.Answer answer =
          node.get()
              .api()
              .within(TIMEOUT)
              .post(PLAN, suggestedCommand.route(), suggestedCommand.body());
      recorder.add(
          new Command(suggestedCommand.toString(), answer.status() + " " + answer.body(), at));
      if (!List.of(202, 409, 503).contains(answer.status())) {
        throw new IllegalStateException(suggestedCommand + " got " + answer);
      }
      return Optional.of(answer);
    } catch (UncheckedIOException silent) {
      recorder.add(new Command(suggestedCommand.toString(), "no answer", at));
      return Optional.empty();
    }
  }

  /** Something that is done without Fenceline. */
  void byHand(String what, Runnable deed) {
    recorder.add(new Command(what, Command.BY_HAND, recorder.now()));
    deed.run();
  }
}
