package io.fenceline.drivers.dns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;

/** A real BIND on loopback, the primary of example.test. It contacts no other server. */
final class Bind implements AutoCloseable {
  static final String KEY = "c2VjcmV0LW9mLXRoZS1rZXktZm9yLXRoZS10ZXN0cyE=";

  private static final String CONFIGURATION =
      """
      options {
        directory "%s";
        pid-file none;
        session-keyfile none;
        listen-on port %d { 127.0.0.1; };
        listen-on-v6 { none; };
        recursion no;
        notify no;
        dnssec-validation no;
      };
      controls { };
      key fenceline { algorithm hmac-sha256; secret "%s"; };
      zone example.test {
        type primary;
        file "zone";
        update-policy { grant fenceline subdomain db.example.test. A AAAA CNAME TXT; };
      };
      """;

  private static final String ZONE =
      """
      $TTL 300
      @ SOA ns admin 1 3600 600 86400 60
      @ NS ns
      ns A 127.0.0.1
      * TXT "from a wildcard"
      db A 192.0.2.200
      db AAAA 2001:db8::200
      mail.db MX 10 ns
      mail.db A 192.0.2.201
      text.db TXT "only this"
      """;

  final int port = Services.freePort();
  private final Process process;

  Bind(Path parent) throws IOException {
    String program = Services.program("named", "bind9").toString();
    Path directory = Files.createTempDirectory(parent, "bind");
    Files.writeString(directory.resolve("zone"), ZONE);
    Path configuration =
        Files.writeString(
            directory.resolve("named.conf"), CONFIGURATION.formatted(directory, port, KEY));
    // AppArmor confines the program at its usual path to the system's directories.
    Path copy =
        Files.copy(
            Path.of(program), directory.resolve("named"), StandardCopyOption.COPY_ATTRIBUTES);
    process =
        new ProcessBuilder(copy.toString(), "-g", "-n", "1", "-c", configuration.toString())
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile())
            .start();
    await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(20))
        .ignoreExceptions()
        .until(() -> !process.isAlive() || !ask("example.test", Type.SOA).isEmpty());
    assertThat(process.isAlive()).as(Files.readString(directory.resolve("log"))).isTrue();
  }

  /** The data of an answer's records, read without the driver's code. */
  List<String> ask(String name, int type) throws IOException {
    SimpleResolver resolver = new SimpleResolver("127.0.0.1");
    resolver.setPort(port);
    Message query =
        Message.newQuery(Record.newRecord(Name.fromString(name, Name.root), type, DClass.IN));
    return resolver.send(query).getSection(Section.ANSWER).stream()
        .map(Record::rdataToString)
        .toList();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
