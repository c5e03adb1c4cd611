package io.fenceline.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** All that a driver says in one check: results, exceptions, command lines and printed text. */
final class DriverOutput implements AutoCloseable {
  private static final int MIN_SECRET_CHARS = 8;

  private final Set<String> said = ConcurrentHashMap.newKeySet();
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final PrintStream out = System.out;
  private final PrintStream err = System.err;

  DriverOutput() {
    System.setOut(copying(out));
    System.setErr(copying(err));
  }

  void add(Object value) {
    if (value instanceof Throwable thrown) {
      StringWriter trace = new StringWriter();
      thrown.printStackTrace(new PrintWriter(trace));
      said.add(trace.toString());
    } else {
      said.add(value.toString());
    }
  }

  void requireNoneOf(Map<String, String> secrets) {
    said.add(printed.toString(UTF_8));
    secrets.forEach(
        (name, secret) -> {
          assertThat(secret.length())
              .as("the length of the secret %s", name)
              .isGreaterThanOrEqualTo(MIN_SECRET_CHARS);
          List<String> forms = forms(secret);
          assertThat(said.stream().filter(text -> forms.stream().anyMatch(text::contains)))
              .as("messages and command lines that show the secret %s", name)
              .isEmpty();
        });
  }

  /** Each line of it, and how it looks in a URL and at any offset in Base64. */
  private static List<String> forms(String secret) {
    List<String> forms = new ArrayList<>(List.of(secret, URLEncoder.encode(secret, UTF_8)));
    secret.lines().filter(line -> line.length() >= MIN_SECRET_CHARS).forEach(forms::add);
    byte[] bytes = secret.getBytes(UTF_8);
    for (int from = 0; from < 3; from++) {
      int to = from + (bytes.length - from) / 3 * 3;
      forms.add(Base64.getEncoder().encodeToString(Arrays.copyOfRange(bytes, from, to)));
    }
    return forms;
  }

  private PrintStream copying(PrintStream original) {
    OutputStream both =
        new OutputStream() {
          @Override
          public void write(int b) {
            write(new byte[] {(byte) b}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int from, int length) {
            printed.write(bytes, from, length);
            original.write(bytes, from, length);
          }
        };
    return new PrintStream(both, true, UTF_8);
  }

  @Override
  public void close() {
    System.setOut(out);
    System.setErr(err);
  }
}
