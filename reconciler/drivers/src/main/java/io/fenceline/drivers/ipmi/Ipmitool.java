package io.fenceline.drivers.ipmi;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.ipmi.IpmiTransport.BmcBusyException;
import io.fenceline.drivers.support.DeviceRetries;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.LoginBackOff;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.drivers.support.TransientDeviceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;

/**
 * One run of ipmitool for each request. Requests are raw, because the bytes are standard and the
 * wording of ipmitool's own reports is not.
 */
final class Ipmitool implements IpmiTransport {

  private static final int DEFAULT_CIPHER_SUITE = 3;
  private static final int DEFAULT_REPLY_SECONDS = 2;

  private final Settings settings;
  private final IpmiEndpoint endpoint;
  private final Host host;
  private final LoginBackOff backOff;

  Ipmitool(Settings settings, Host host, LongSupplier nanoTime) {
    this.settings = settings;
    this.endpoint = IpmiEndpoint.of(settings);
    this.host = host;
    this.backOff = new LoginBackOff(nanoTime);
  }

  @Override
  public byte[] send(Request request, Deadline deadline) {
    return DeviceRetries.briefly(deadline, () -> sendOnce(request, deadline));
  }

  private byte[] sendOnce(Request request, Deadline deadline) {
    String password =
        settings
            .secret("password", host)
            .orElseThrow(() -> new ConfigurationException("with.password is missing"));
    backOff.requireNotRefused(password);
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
    backOff.accepted();
    try {
      return HexFormat.of().parseHex(result.out().replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw new DeviceException("ipmitool printed no reply: " + result.quote(result.out()));
    }
  }

  private List<String> commandLine(Request request) {
    Path program = Subprocess.require("ipmitool");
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
      case LOGIN ->
          backOff.refused(
              password,
              "%s answers, and refused the login of %s (%s): correct the user name or the password's secret"
                  .formatted(endpoint, settings.text("username"), said));
      case CIPHER ->
          new ConfigurationException(failed + "; try the other with.cipher_suite, 3 or 17");
      case PRIVILEGE ->
          new ConfigurationException(failed + "; check the account's rights, and with.privilege");
      case TRANSIENT -> new TransientDeviceException(failed);
      case BUSY -> new BmcBusyException(failed);
      case OTHER -> new DeviceException(failed);
    };
  }

  /** A BMC's host and port, in one spelling. */
  record IpmiEndpoint(String host, int port) {
    private static final int DEFAULT_PORT = 623;

    static IpmiEndpoint of(Settings settings) {
      String host = settings.text("host");
      return new IpmiEndpoint(
          host.contains(":")
              ? IpAddresses.canonical(host)
              : host.toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""),
          settings.number("port").orElse(DEFAULT_PORT).intValue());
    }

    @Override
    public String toString() {
      return IpAddresses.bracketed(host) + ":" + port;
    }
  }

  /**
   * Why {@code ipmitool -v} failed, and the line of its output that says so. Its exit status is 1
   * for every cause.
   */
  record IpmitoolError(Kind kind, String line) {
    /**
     * In order of precedence. If the BMC answered anything, a later time-out does not count as "no
     * answer".
     */
    enum Kind {
      LOGIN("RAKP . HMAC is invalid|unauthorized name|invalid integrity check value"),
      CIPHER("open session response message : .*(algorithm|cipher suite)"),
      /** The BMC has no free session, is busy or is starting. */
      TRANSIENT(
          "insufficient resources for (session|role)|RAW command.*rsp=0x(c0|c3|c4|d2)"
              + "|Privilege Level to \\w+ failed: (Node busy|Timeout|Out of space|BMC init)"),
      PRIVILEGE(
          "RAW command.*rsp=0xd4|Privilege Level to \\w+ failed: |(unauthorized|invalid) role"),
      BUSY("RAW command.*rsp=0xd5"),
      OTHER("RAW command.*rsp=|indicates an error|open session response message :"),
      /**
       * When its first packet is lost, ipmitool asks as IPMI 1.5 and concludes that 2.0 is absent.
       */
      NO_ANSWER(
          "Get Auth Capabilities error$|Could not open socket|Address lookup for .* failed"
              + "|[Nn]o response from|Timeout in open session|Privilege Level to \\w+ failed$"
              + "|does not support IPMI v2|Received an Unexpected"
              + "|RAW command \\(.*cmd=0x\\p{XDigit}+\\)$");

      private final String sign;

      Kind(String sign) {
        this.sign = sign;
      }
    }

    /** An unrecognised error counts as an answer, and so is retried slowly. */
    static IpmitoolError parse(String output) {
      List<String> lines = output.lines().map(line -> line.replaceFirst("^>", "").strip()).toList();
      for (Kind kind : Kind.values()) {
        Pattern sign = Pattern.compile(kind.sign);
        for (String line : lines) {
          if (sign.matcher(line).find()) {
            return new IpmitoolError(kind, line);
          }
        }
      }
      return new IpmitoolError(Kind.OTHER, output.replace("Loading IANA PEN Registry...", ""));
    }
  }

  /**
   * A temporary home directory that makes ipmitool start faster. Version 1.8.19 spends most of each
   * run parsing the system's 5 MB list of vendors, which raw requests never use. It prefers a list
   * in the home directory, and this one has a single entry.
   */
  private static final class ShortVendorList {
    /** Empty where no temporary directory can be written, which only costs time. */
    static final Optional<Path> HOME = write();

    private ShortVendorList() {}

    private static Optional<Path> write() {
      try {
        Path home = Files.createTempDirectory("fenceline-ipmitool");
        Path path = home;
        path.toFile().deleteOnExit();
        for (Path part : Path.of(".local/usr/share/misc/enterprise-numbers.txt")) {
          path = Files.createDirectories(path).resolve(part);
          path.toFile().deleteOnExit();
        }
        Files.writeString(path, "0\n  Reserved\n");
        return Optional.of(home);
      } catch (IOException e) {
        return Optional.empty();
      }
    }
  }
}
