package io.fenceline.drivers.ipmi;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One run of ipmitool for each request. Requests are raw, because the bytes are standard and the
 * wording of ipmitool's own reports is not.
 */
final class Ipmitool implements IpmiTransport {
  static final Duration LOGIN_BACK_OFF = Duration.ofMinutes(2);
  private static final int DEFAULT_CIPHER_SUITE = 3;
  private static final int DEFAULT_REPLY_SECONDS = 2;

  private record Refusal(String password, String why, long untilNanos) {}

  private final Settings settings;
  private final IpmiEndpoint endpoint;
  private final Host host;
  private final LongSupplier nanoTime;
  private volatile @Nullable Refusal refusal;

  Ipmitool(Settings settings, Host host, LongSupplier nanoTime) {
    this.settings = settings;
    this.endpoint = IpmiEndpoint.of(settings);
    this.host = host;
    this.nanoTime = nanoTime;
  }

  @Override
  public byte[] send(Request request, Deadline deadline) {
    String password =
        settings
            .secret("password", host)
            .orElseThrow(() -> new ConfigurationException("with.password is missing"));
    Refusal last = refusal;
    if (last != null
        && last.password().equals(password)
        && last.untilNanos() - nanoTime.getAsLong() > 0) {
      throw loginRefused(last.why());
    }
    Subprocess command =
        new Subprocess("ipmitool", commandLine(request))
            .secretEnv("IPMI_PASSWORD", password)
            .env("LC_ALL", "C");
    ShortVendorList.HOME.ifPresent(home -> command.env("HOME", home.toString()));
    Subprocess.Result result = command.run(deadline);
    // A version that rejects the short list stops before it sends anything.
    if (result.exit() != 0 && result.err().contains("OEM info dictionary")) {
      result = command.env("HOME", "/").run(deadline);
    }
    if (result.exit() != 0) {
      throw failure(request, result, password);
    }
    try {
      return HexFormat.of().parseHex(result.out().replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw new DeviceException("ipmitool printed no reply: " + result.quote(result.out()));
    }
  }

  static Path program() {
    return Subprocess.onPath("ipmitool")
        .findFirst()
        .orElseThrow(() -> new ConfigurationException("ipmitool is not on the node's PATH"));
  }

  private List<String> commandLine(Request request) {
    Path program = program();
    // Only -v tells a wrong password from silence. Without -C, each run spends 10 s choosing.
    List<String> words = new ArrayList<>(List.of(program.toString(), "-v", "-I", "lanplus", "-E"));
    words.addAll(List.of("-C", number("cipher_suite", DEFAULT_CIPHER_SUITE)));
    words.addAll(List.of("-N", number("reply_seconds", DEFAULT_REPLY_SECONDS), "-R", "1"));
    words.addAll(List.of("-H", endpoint.host(), "-p", Integer.toString(endpoint.port())));
    words.addAll(List.of("-U", settings.text("username"), "-L", privilege(), "raw"));
    words.addAll(List.of(request.bytes().split(" ", -1)));
    return words;
  }

  private String number(String key, int otherwise) {
    return Integer.toString(settings.number(key).orElse(otherwise).intValue());
  }

  private String privilege() {
    return settings.optionalText("privilege").orElse("operator").toUpperCase(Locale.ROOT);
  }

  private DeviceException failure(Request request, Subprocess.Result result, String password) {
    IpmitoolError error = IpmitoolError.parse(result.err() + "\n" + result.out());
    String said = result.quote(error.line());
    String failed = request.purpose() + " at " + endpoint + " failed: " + said;
    return switch (error.kind()) {
      case NO_ANSWER -> new NoAnswerException("no answer from " + endpoint + " (" + said + ")");
      case LOGIN -> {
        refusal = new Refusal(password, said, nanoTime.getAsLong() + LOGIN_BACK_OFF.toNanos());
        yield loginRefused(said);
      }
      case CIPHER ->
          new ConfigurationException(failed + "; try the other with.cipher_suite, 3 or 17");
      case PRIVILEGE ->
          new ConfigurationException(failed + "; check the account's rights, and with.privilege");
      case BUSY -> new BmcBusyException(failed);
      case OTHER -> new DeviceException(failed);
    };
  }

  private DeviceException loginRefused(String why) {
    return new ConfigurationException(
        endpoint
            + " answers, and refused the login of "
            + settings.text("username")
            + " ("
            + why
            + "): correct the user name or the password's secret."
            + " The same password is tried only every "
            + LOGIN_BACK_OFF.toMinutes()
            + " minutes, so that the account does not lock");
  }
}
