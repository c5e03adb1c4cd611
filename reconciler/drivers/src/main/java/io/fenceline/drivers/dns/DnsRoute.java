package io.fenceline.drivers.dns;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.xbill.DNS.Address;
import org.xbill.DNS.CNAMERecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.TSIG;
import org.xbill.DNS.TXTRecord;
import org.xbill.DNS.TextParseException;
import org.xbill.DNS.Type;
import org.xbill.DNS.Update;

/**
 * Points a name at the owner with RFC 2136 updates. A TXT record holds the generation. Each update
 * replaces both records in one message, on the condition that the TXT record is still as it was
 * read, so an update that arrives late changes nothing.
 */
final class DnsRoute implements RouteDevice {
  /** The generation has a name of its own, because a CNAME can share its name with nothing. */
  private static final String GENERATION_LABEL = "_fenceline.";

  private static final String GENERATION_PREFIX = "generation=";
  private static final int DEFAULT_TTL_SECONDS = 5;
  private static final int MAX_ATTEMPTS = 3;
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(50);

  private final Settings settings;
  private final Host host;
  private final NameServer primary;
  private final List<NameServer> secondaries;
  private final Name zone;
  private final Name name;
  private final Name generationName;
  private final Name keyName;
  private final long ttlSeconds;

  /** Throws if the settings do not fit together, and does no I/O. */
  DnsRoute(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
    primary = NameServer.parse(settings.text("server"));
    secondaries = settings.texts("secondaries").stream().map(NameServer::parse).toList();
    zone = parse(settings.text("zone"));
    name = parse(settings.text("name"));
    generationName = parse(GENERATION_LABEL + settings.text("name"));
    keyName = parse(settings.text("key_name"));
    ttlSeconds = settings.number("ttl_seconds").orElse(DEFAULT_TTL_SECONDS).longValue();
  }

  /** Checks what the schema cannot, and returns the name in its one spelling. */
  static String identity(Settings settings) {
    NameServer primary = NameServer.parse(settings.text("server"));
    settings.texts("secondaries").forEach(NameServer::parse);
    parse(GENERATION_LABEL + settings.text("name"));
    parse(settings.text("key_name"));
    Name name = parse(settings.text("name"));
    if (!name.subdomain(parse(settings.text("zone")))) {
      throw new ConfigurationException(
          "with.name must be a full name in the zone " + settings.text("zone"));
    }
    return name + " at " + primary;
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> Reading.notFenced(describe(primary, records(primary, key(), call.deadline()))));
  }

  @Override
  public RouteReading readRoute(Call call, RouteDestination destination) {
    Record wanted = recordFor(destination);
    List<Record> found = records(primary, key(), call.deadline());
    Optional<String> fault =
        isOnly(wanted, found)
            ? staleSecondary(wanted, call.deadline())
            : Optional.of(describe(primary, found));
    return new RouteReading(
        fault.isEmpty() ? Pointing.THERE : Pointing.ELSEWHERE,
        false,
        fault.orElse(describe(primary, found)));
  }

  @Override
  public Outcome point(Call call, RouteDestination destination) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          Record wanted = recordFor(destination);
          update(wanted, call);
          return Deadlines.pollFor(
                  Deadlines.justBefore(call.deadline()),
                  SHORTEST_PAUSE,
                  () -> staleSecondary(wanted, call.deadline()),
                  Optional::isEmpty)
              .map(stale -> Outcome.failed("the update has not reached every server: " + stale))
              .orElse(Outcome.done(describe(primary, List.of(wanted))));
        });
  }

  /** Reads again after every update, even a refused one: an earlier attempt may have won. */
  private void update(Record wanted, Call call) {
    TSIG key = key();
    Deadline deadline = call.deadline();
    int code = Rcode.NOERROR;
    for (int attempts = 0; ; attempts++) {
      List<Record> marks = primary.lookUp(generationName, Type.TXT, key, deadline);
      long recorded = marks.stream().mapToLong(DnsRoute::generationIn).max().orElse(-1);
      if (recorded > call.generation()) {
        throw new DeviceException(
            "%s is at generation %d, and this update is of generation %d. If the plan has started again from 1, delete the TXT record %s"
                .formatted(name, recorded, call.generation(), generationName));
      }
      List<Record> found = records(primary, key, deadline);
      // A server may limit the TTL, so a different one is updated only once.
      if (recorded == call.generation()
          && isOnly(wanted, found)
          && (attempts > 0 || found.get(0).getTTL() == ttlSeconds)) {
        return;
      } else if (attempts > 0 && code == Rcode.NOERROR) {
        throw new DeviceException(
            "the update was accepted, but %s. A CNAME is ignored if its name has other records"
                .formatted(describe(primary, found)));
      } else if (attempts == MAX_ATTEMPTS) {
        throw new DeviceException(
            "something else writes the TXT record " + generationName + ": " + Rcode.string(code));
      }
      if (wanted.getType() == Type.CNAME && !found.isEmpty()) {
        requireRoomForCname(key, deadline);
      }
      // A TXT record with no generation may come from a wildcard, which an update does not see.
      Update update = message(wanted, recorded < 0 ? List.of() : marks, call.generation());
      code = primary.send(update, key, deadline).getRcode();
      if (code != Rcode.NOERROR && code != Rcode.NXRRSET && code != Rcode.YXRRSET) {
        throw new DeviceException(
            "%s answered the update with %s: it must be the primary of %s, and let the key %s update %s and %s"
                .formatted(primary, Rcode.string(code), zone, keyName, name, generationName));
      }
    }
  }

  /** The server would delete the name's addresses, ignore the CNAME, and report success. */
  private void requireRoomForCname(TSIG key, Deadline deadline) {
    Set<Integer> harmless = Set.of(Type.A, Type.AAAA, Type.CNAME, Type.RRSIG, Type.NSEC);
    for (Record other : primary.lookUp(name, Type.ANY, key, deadline)) {
      if (!harmless.contains(other.getType())) {
        throw new ConfigurationException(
            "%s has a record of type %s, so it cannot be a CNAME: give each site an IP address as its endpoint"
                .formatted(name, Type.string(other.getType())));
      }
    }
  }

  private Update message(Record wanted, List<Record> marks, long generation) {
    Update update = new Update(zone);
    if (marks.isEmpty()) {
      update.absent(generationName, Type.TXT);
    }
    for (Record mark : marks) {
      // The records of a condition have no TTL.
      update.present(
          Record.newRecord(generationName, Type.TXT, DClass.IN, 0, mark.rdataToWireCanonical()));
    }
    Stream.of(Type.A, Type.AAAA, Type.CNAME).forEach(type -> update.delete(name, type));
    update.add(wanted);
    update.replace(
        new TXTRecord(generationName, DClass.IN, ttlSeconds, GENERATION_PREFIX + generation));
    return update;
  }

  /** The key is not sent to a secondary, which need not know it. */
  private Optional<String> staleSecondary(Record wanted, Deadline deadline) {
    for (NameServer secondary : secondaries) {
      List<Record> found = records(secondary, null, deadline);
      if (!isOnly(wanted, found)) {
        return Optional.of(describe(secondary, found));
      }
    }
    return Optional.empty();
  }

  private List<Record> records(NameServer server, @Nullable TSIG key, Deadline deadline) {
    List<Record> found = new ArrayList<>(server.lookUp(name, Type.CNAME, key, deadline));
    if (found.isEmpty()) {
      found.addAll(server.lookUp(name, Type.A, key, deadline));
      found.addAll(server.lookUp(name, Type.AAAA, key, deadline));
    }
    return found;
  }

  /** Records are equal whatever their TTL is. */
  private static boolean isOnly(Record wanted, List<Record> found) {
    return found.equals(List.of(wanted));
  }

  private Record recordFor(RouteDestination destination) {
    String target = Objects.requireNonNull(destination.host());
    byte[] ipv4 = Address.toByteArray(target, Address.IPv4);
    byte[] ipv6 = Address.toByteArray(target, Address.IPv6);
    if (ipv4 != null || ipv6 != null) {
      return ipv4 != null
          ? Record.newRecord(name, Type.A, DClass.IN, ttlSeconds, ipv4)
          : Record.newRecord(name, Type.AAAA, DClass.IN, ttlSeconds, ipv6);
    }
    if (!target.matches("[\\w-]+(\\.[\\w-]+)+\\.?") || parse(target).equals(name)) {
      throw new ConfigurationException(
          "the endpoint '%s' of %s must be an IP address, or a full host name other than %s"
              .formatted(DeviceText.quote(target), destination.site(), name));
    }
    return new CNAMERecord(name, DClass.IN, ttlSeconds, parse(target));
  }

  /** -1 for a record that holds none. */
  private static long generationIn(Record mark) {
    String text = String.join("", ((TXTRecord) mark).getStrings());
    return text.matches(GENERATION_PREFIX + "\\d{1,18}")
        ? Long.parseLong(text.substring(GENERATION_PREFIX.length()))
        : -1;
  }

  private TSIG key() {
    byte[] secret;
    try {
      secret = Base64.getDecoder().decode(settings.secret("key", host).orElse("").strip());
    } catch (IllegalArgumentException notBase64) {
      secret = new byte[0];
    }
    if (secret.length == 0) {
      throw new ConfigurationException("with.key must hold the key's secret alone, in Base64");
    }
    return new TSIG(
        TSIG.algorithmToName(settings.optionalText("algorithm").orElse("hmac-sha256")),
        keyName,
        secret);
  }

  private String describe(NameServer server, List<Record> found) {
    String values =
        found.stream()
            .map(record -> record.rdataToString() + " (TTL " + record.getTTL() + " s)")
            .collect(joining(", "));
    return "%s answers %s with %s".formatted(server, name, found.isEmpty() ? "nothing" : values);
  }

  private static Name parse(String text) {
    try {
      return Name.fromString(text.toLowerCase(Locale.ROOT), Name.root);
    } catch (TextParseException e) {
      throw new ConfigurationException("'" + DeviceText.quote(text) + "' is not a DNS name");
    }
  }
}
