package io.fenceline.support;

import io.fenceline.drivers.support.ProcessText;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Checks the arguments and the environment that this process was started with. */
public final class ProcessInput {
  private ProcessInput() {}

  /**
   * Names the first argument or setting that Java has garbled. It quotes none, as it may be secret.
   */
  public static Optional<String> findUndecodable(
      List<String> args, Map<String, String> environment) {
    Stream<String> inArguments =
        IntStream.range(0, args.size())
            .boxed()
            .flatMap(i -> fault("argument " + (i + 1), args.get(i)));
    Stream<String> inSettings =
        environment.entrySet().stream()
            .filter(variable -> variable.getKey().startsWith("FENCELINE_"))
            .flatMap(variable -> fault(variable.getKey(), variable.getValue()));
    return Stream.concat(inArguments, inSettings).findFirst();
  }

  private static Stream<String> fault(String place, String text) {
    return ProcessText.whyNotReceived(text).map(why -> place + " " + why).stream();
  }
}
