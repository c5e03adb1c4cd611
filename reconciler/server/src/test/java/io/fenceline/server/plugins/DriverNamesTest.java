package io.fenceline.server.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Driver;
import io.fenceline.plans.schema.DriverCatalog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Only a driver knows about itself. A rule that names a built-in driver would not apply to a
 * plugin, so such a rule belongs in {@link Driver#describe} or {@link Driver#settingKinds}.
 */
class DriverNamesTest {
  private static final List<String> NAMES =
      DriverCatalog.installed().forTargets().stream().map(Driver::name).toList();

  /** Also the protocol of the node's API, and its service manager. */
  private static final Set<String> ORDINARY_WORDS = Set.of("http", "systemd");

  private static final Pattern TEXT =
      Pattern.compile("(?s)\"\"\".*?\"\"\"|\"(?:\\\\.|[^\"\\\\\\n])*+\"");
  private static final Pattern COMMENT = Pattern.compile("(?ms)^\\s*(/\\*.*?\\*/|//[^\\n]*)");

  @ParameterizedTest
  @ValueSource(strings = {"model", "kernel", "core", "engine", "plans", "review", "server"})
  void noDriverIsNamedIn(String module) throws IOException {
    List<String> found = new ArrayList<>();
    try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        namesIn(Files.readString(file))
            .forEach(name -> found.add(file.getFileName() + ": " + name));
      }
    }
    assertThat(found).isEmpty();
  }

  @Test
  void aNameIsFoundInAComparisonAPrefixOrAMessage() {
    assertThat(namesIn("Set.of(\"ipmi\"); id.startsWith(\"redfish:\"); say(\"use nftables\");"))
        .containsExactly("ipmi", "redfish", "nftables");
    assertThat(namesIn("target.driver().equals(\"systemd\");")).containsExactly("systemd");
    assertThat(namesIn("// Like \"ipmi\".\nscheme.equals(\"http\"); flag(\"--exec-dir\");"))
        .isEmpty();
  }

  /** The names that are a word of a string. An ordinary word counts in a statement on drivers. */
  private static List<String> namesIn(String source) {
    String code = COMMENT.matcher(source).replaceAll("");
    List<String> found = new ArrayList<>();
    for (MatchResult text : TEXT.matcher(code).results().toList()) {
      String statement = code.substring(code.lastIndexOf(';', text.start()) + 1, text.end());
      boolean aboutDrivers = statement.matches("(?is).*driver.*");
      Stream.of(text.group().split("[^\\w-]+", -1))
          .filter(word -> NAMES.contains(word) && (aboutDrivers || !ORDINARY_WORDS.contains(word)))
          .forEach(found::add);
    }
    return found;
  }
}
