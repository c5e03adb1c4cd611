package io.fenceline.model.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CidrsTest {
  @ParameterizedTest
  @CsvSource({
    "10.1.0.0/16, 10.2.0.0/16, 10.1.0.0/16",
    "10.1.0.0/16, 10.0.0.0/8, ''",
    "10.1.0.0/16, 10.1.64.0/18, 10.1.0.0/18 10.1.128.0/17",
    "192.0.2.0/31, 192.0.2.1, 192.0.2.0/32",
    "2001:db8::/32, 0.0.0.0/0, 2001:db8::/32",
    "2001:db8::/32, 2001:db8:8000::/33, 2001:db8:0:0:0:0:0:0/33",
    "::2/127, ::3/128, 0:0:0:0:0:0:0:2/128"
  })
  void onlyTheHoleIsTakenOut(String network, String hole, String rest) {
    assertThat(String.join(" ", Cidrs.subtract(List.of(network), List.of(hole)))).isEqualTo(rest);
  }

  @ParameterizedTest
  @CsvSource({
    "10.0.0.0/8, 10.1.0.0/16, true, true",
    "10.1.0.0/16, 10.0.0.0/8, false, true",
    "10.0.0.0/9 10.128.0.0/9, 10.0.0.0/8, true, true",
    "10.0.0.0/9 10.192.0.0/10, 10.0.0.0/8, false, true",
    "10.0.0.0/8, 11.0.0.1, false, false",
    "0.0.0.0/0, ::1, false, false",
    "2001:db8::/32, 2001:db8:0:0:0:0:0:1, true, true",
    "::/0, ::, true, true"
  })
  void networksAreComparedAsRanges(String outer, String inner, boolean covers, boolean overlaps) {
    List<String> networks = List.of(outer.split(" ", -1));

    assertThat(Cidrs.cover(networks, List.of(inner))).isEqualTo(covers);
    assertThat(Cidrs.overlap(networks, List.of(inner))).isEqualTo(overlaps);
    assertThat(Cidrs.overlap(List.of(inner), networks)).isEqualTo(overlaps);
  }
}
