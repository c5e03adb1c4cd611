package io.fenceline.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.opentest4j.TestAbortedException;

class ServicesTest {
  @Test
  void findsAProgramOrNamesItsPackage() {
    assertThat(Services.program("sh", "dash")).isExecutable();
    assertThatThrownBy(() -> Services.program("no-such-program", "its-package"))
        .hasMessageContaining("apt-get install its-package");
  }

  @Test
  void somethingMissingSkipsATestExceptInCi() {
    assertThat(Services.missing("x", false)).isInstanceOf(TestAbortedException.class);
    assertThat(Services.missing("x", true)).isNotInstanceOf(TestAbortedException.class);
  }

  @Test
  void portsAreNeverHandedOutTwiceNorEphemeral() {
    assertThat(IntStream.range(0, 400).mapToObj(i -> Services.freePort()).toList())
        .doesNotHaveDuplicates()
        .allMatch(port -> port < 32768);
  }
}
