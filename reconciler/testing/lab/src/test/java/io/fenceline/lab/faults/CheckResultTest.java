package io.fenceline.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.faults.Event.Grant.Basis;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

class CheckResultTest {
  @Test
  void aSavedHistoryIsJudgedCountedAndDrawn(@TempDir Path directory) throws Exception {
    HistoryBuilder history =
        new HistoryBuilder()
            .fault(FaultKind.PARTITION, "dc1", 15, 30)
            .add(new Event.Command("failover --to dc2", "409 <&>", HistoryBuilder.time(19)))
            .handOver(20, 2, "dc2", Basis.PROVEN)
            .intervention(21, Event.Intervention.Kind.POWER_OFF, "dc1")
            .power(27, "dc1", true)
            .write(28, "dc1")
            .audit(40, "dc2", 2, 10, 28);
    HistoryFile.write(directory.resolve(HistoryFile.NAME), history.events);

    assertThat(HistoryFile.read(directory.resolve(HistoryFile.NAME))).isEqualTo(history.events);
    assertThat(CheckResult.on(directory).summary())
        .contains(
            "faults: 1 (partition 1)",
            "failovers to the other site: 1 (proven 1)",
            "acknowledged writes: 4 (asynchronous 3, synchronous 1)",
            "acknowledged writes lost: 2 (asynchronous 2)",
            "writes acknowledged by an old owner after it booted: 1 (asynchronous 1)",
            "their causes: 1 (fault 1)",
            "waived, lost writes within the plan's limits: 2",
            "violations: 1\n  ONE_WRITER at 28.000 s");
    Document drawing =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(directory.resolve("timeline.svg").toFile());
    assertThat(drawing.getDocumentElement().getTextContent())
        .contains(
            "dc1: partition", "failover --to dc2 (refused)", "dc2, generation 2", "ONE_WRITER");
  }
}
