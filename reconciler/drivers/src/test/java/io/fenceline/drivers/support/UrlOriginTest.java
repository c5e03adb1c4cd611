package io.fenceline.drivers.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UrlOriginTest {
  @ParameterizedTest
  @CsvSource({
    "http://bmc.example.com, true",
    "http://127.0.0.1.example.com, true",
    "http://localhost.example.com, true",
    "https://bmc.example.com, false",
    "http://127.0.0.2:81, false",
    "http://[::1], false",
    "http://localhost, false"
  })
  void onlyLoopbackAndTlsAreNotInTheClear(URI url, boolean inTheClear) {
    assertThat(UrlOrigin.of(url).isRemotePlaintext()).isEqualTo(inTheClear);
  }

  @ParameterizedTest
  @CsvSource({
    "HTTPS://BMC.Example.com.:443/redfish/v1, https://bmc.example.com",
    "https://[2001:DB8::1]:8443, https://[2001:db8:0:0:0:0:0:1]:8443"
  })
  void hasOneSpelling(URI url, String spelling) {
    assertThat(UrlOrigin.of(url)).hasToString(spelling);
  }
}
