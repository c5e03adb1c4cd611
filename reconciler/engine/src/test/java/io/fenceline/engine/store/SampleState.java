package io.fenceline.engine.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.port.Store;
import io.fenceline.model.state.PlanState;
import java.io.IOException;
import java.io.InputStream;

/** A plan's state from the recorded samples of the first format. */
public final class SampleState {
  static final String KEY = "live/plans/erp";

  private SampleState() {}

  public static PlanState read() throws IOException {
    try (InputStream in = SampleState.class.getResourceAsStream("/formats/v1/records.txt")) {
      String line =
          new String(in.readAllBytes(), UTF_8)
              .lines()
              .filter(each -> each.startsWith(KEY + " "))
              .findFirst()
              .orElseThrow();
      return PlanStateRecord.read(new Store.Entry(KEY, line.substring(KEY.length() + 1), 1), null);
    }
  }
}
