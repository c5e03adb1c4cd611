package io.fenceline.drivers.ipmi;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Why {@code ipmitool -v} failed, and the line of its output that says so. Its exit status is 1 for
 * every cause.
 */
record IpmitoolError(Kind kind, String line) {
  /**
   * In order of precedence. If the BMC answered anything, a later time-out does not count as "no
   * answer".
   */
  enum Kind {
    LOGIN("RAKP . HMAC is invalid|unauthorized name|invalid integrity check value"),
    CIPHER("open session response message : .*(algorithm|cipher suite)"),
    PRIVILEGE("RAW command.*rsp=0xd4|Privilege Level to \\w+ failed: |(unauthorized|invalid) role"),
    BUSY("RAW command.*rsp=0x(c0|c3|d5)"),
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
