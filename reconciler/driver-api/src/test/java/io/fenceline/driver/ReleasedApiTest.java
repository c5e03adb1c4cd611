package io.fenceline.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A plugin that was compiled against a released version of the API must still link. */
class ReleasedApiTest {
  /** The file has a paragraph for each type: its name, and then its public members. */
  @Test
  void version1HasLostNothingAndGainedNoAbstractMethod() throws Exception {
    String released;
    try (InputStream in = getClass().getResourceAsStream("api-1.txt")) {
      released = new String(in.readAllBytes(), UTF_8);
    }
    for (String paragraph : released.split("\n\n", -1)) {
      List<String> lines = paragraph.lines().toList();
      Class<?> type = Class.forName(lines.get(0));
      List<String> before = lines.subList(1, lines.size());
      Set<String> now =
          Stream.<Member[]>of(
                  type.getDeclaredFields(),
                  type.getDeclaredConstructors(),
                  type.getDeclaredMethods())
              .flatMap(Stream::of)
              .filter(member -> Modifier.isPublic(member.getModifiers()))
              .map(Member::toString)
              .collect(toSet());

      assertThat(now).containsAll(before);
      assertThat(now).filteredOn(member -> member.contains(" abstract ")).isSubsetOf(before);
    }
  }
}
