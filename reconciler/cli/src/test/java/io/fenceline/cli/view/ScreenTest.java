package io.fenceline.cli.view;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScreenTest {
  private static final PlanName ERP = new PlanName("erp");
  private static final SiteName DC1 = new SiteName("dc1");

  @Test
  void eachRemedyHasOneLineWhateverItsTextOrNextSays() {
    List<Remedy> remedies =
        List.of(
            Remedy.manual("unplug it; or, switch it off"),
            Remedy.check(ERP, DC1).withAdvice("then: ").continuing(),
            Remedy.attest(ERP, DC1).withAdvice("if it is really down: "),
            Remedy.abort(ERP));

    assertThat(print(new Finding(Finding.Code.SITE_DOWN, DC1, "dc1 is down", "unread", remedies)))
        .containsExactly(
            "",
            "Attention:",
            "  - dc1 is down",
            "    next: unplug it; or, switch it off",
            "          then: fenceline check erp --site dc1",
            "          or, if it is really down: fenceline attest erp --site dc1 --reason TEXT",
            "          or: fenceline abort erp");
  }

  @Test
  void aFindingStoredWithoutRemediesIsPrintedWhole() {
    String stored =
        """
        {"code": "BUSY", "message": "it is busy", "next": "wait; or: fenceline abort erp"}
        """;

    Finding finding = Json.MAPPER.readValue(stored, Finding.class);

    assertThat(finding.remedies()).containsExactly(Remedy.manual("wait; or: fenceline abort erp"));
    assertThat(print(finding)).endsWith("    next: wait; or: fenceline abort erp");
  }

  private static List<String> print(Finding finding) {
    StringWriter out = new StringWriter();
    new Screen(new PrintWriter(out), false).findings("Attention", List.of(finding));
    return out.toString().lines().toList();
  }
}
