package io.fenceline.drivers;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.Driver;
import java.lang.reflect.Modifier;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.commons.support.ReflectionSupport;

class EveryDriverConformsTest {
  static Stream<Class<? extends Driver>> drivers() {
    return ServiceLoader.load(Driver.class).stream().map(ServiceLoader.Provider::type);
  }

  @ParameterizedTest
  @MethodSource("drivers")
  void itsPackageHasAConformanceTest(Class<? extends Driver> driver) {
    boolean route = driver.getSimpleName().endsWith("RouteDriver");
    assertThat(
            ReflectionSupport.findAllClassesInPackage(
                driver.getPackageName(),
                type ->
                    DriverConformance.class.isAssignableFrom(type)
                        && RouteConformance.class.isAssignableFrom(type) == route
                        && !Modifier.isAbstract(type.getModifiers()),
                name -> name.matches(".*Test(\\$.*)?")))
        .as("conformance tests of %s in its package", driver.getSimpleName())
        .isNotEmpty();
  }
}
