package io.fenceline.cli.command;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.NameSyntax;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of flags. No error quotes a URL or a name, since a URL may hold a password. */
final class Converters {
  private static final List<ChronoUnit> UNITS =
      List.of(ChronoUnit.SECONDS, ChronoUnit.MINUTES, ChronoUnit.HOURS, ChronoUnit.DAYS);

  private static final int MAX_PORT = 65_535;

  private Converters() {}

  /** Sets a parser and its subcommands to read options by their Java types. */
  static CommandLine register(CommandLine parser) {
    Name name = new Name();
    return parser
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(PlanName.class, text -> new PlanName(name.convert(text)))
        .registerConverter(SiteName.class, text -> new SiteName(name.convert(text)))
        .registerConverter(OperationId.class, text -> new OperationId(name.convert(text)))
        .registerConverter(Generation.class, Converters::generation)
        .registerConverter(Duration.class, Converters::seconds)
        .registerConverter(Selector.class, Converters::selector)
        .registerConverter(InetSocketAddress.class, Converters::hostAndPort)
        .registerConverter(URI.class, Converters::url);
  }

  /** For a name that has no type of its own, such as a tag. */
  static final class Name implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (!NameSyntax.isName(text)) {
        throw new TypeConversionException("it " + NameSyntax.RULE);
      }
      return text;
    }
  }

  private static Generation generation(String text) {
    if (!text.matches("[0-9]{1,18}")) {
      throw new TypeConversionException("it must be a whole number");
    }
    return new Generation(Long.parseLong(text));
  }

  private static Duration seconds(String text) {
    if (!text.matches("[0-9]{1,9}(\\.[0-9]{1,3})?")) {
      throw new TypeConversionException("it must be a number of seconds, such as 30 or 0.5");
    }
    return Duration.ofMillis(new BigDecimal(text).movePointRight(3).longValueExact());
  }

  /** An empty selector is refused, so that an unset shell variable does not select every plan. */
  private static Selector selector(String text) {
    if (text.isBlank()) {
      throw new TypeConversionException("it is empty; to select every plan, give --all");
    }
    try {
      return Selector.parse(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(String.valueOf(e.getMessage()));
    }
  }

  /** A time, or how long ago it was. */
  static final class PastTime implements ITypeConverter<Instant> {
    @Override
    public Instant convert(String text) {
      return parseTime(text, -1, "an age");
    }
  }

  /** A time, or how long it is until then. */
  static final class FutureTime implements ITypeConverter<Instant> {
    @Override
    public Instant convert(String text) {
      return parseTime(text, 1, "a lifetime");
    }
  }

  /** A time of day needs its zone: its meaning must not depend on where it is typed. */
  private static Instant parseTime(String text, int direction, String span) {
    if (text.matches("[0-9]{1,5}[smhd]")) {
      int last = text.length() - 1;
      ChronoUnit unit = UNITS.get("smhd".indexOf(text.charAt(last)));
      return Instant.now()
          .truncatedTo(ChronoUnit.SECONDS)
          .plus(direction * Long.parseLong(text.substring(0, last)), unit);
    }
    try {
      return OffsetDateTime.parse(text.contains("T") ? text : text + "T00:00Z").toInstant();
    } catch (DateTimeParseException e) {
      throw new TypeConversionException(
          "it must be a day (2027-01-31), a time with its zone (2027-01-31T03:00Z) or %s (90m, 12h, 7d)"
              .formatted(span));
    }
  }

  private static InetSocketAddress hostAndPort(String text) {
    Matcher parts = Pattern.compile("(?:\\[(.+)]|([^:/]+)):([0-9]{1,5})").matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(3)) > MAX_PORT) {
      throw new TypeConversionException("it must be HOST:PORT, as in 0.0.0.0:8420 or [::]:8420");
    }
    String host = parts.group(1) == null ? parts.group(2) : parts.group(1);
    return InetSocketAddress.createUnresolved(host, Integer.parseInt(parts.group(3)));
  }

  /** A server's address, without its final slash. */
  static URI url(String text) {
    String rule = "each must be http://HOST:PORT or https://HOST:PORT, with no login or query";
    try {
      URI url = new URI(text.strip().replaceFirst("/+$", ""));
      if (url.getHost() == null
          || url.getPort() > MAX_PORT
          || !url.toString().matches("https?://[^@?#]+")) {
        throw new TypeConversionException(rule);
      }
      return url;
    } catch (URISyntaxException e) {
      throw new TypeConversionException(rule);
    }
  }
}
