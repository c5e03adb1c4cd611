package io.fenceline.app.cli;

import io.fenceline.app.client.Evacuations;
import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Patience;
import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.plan.Selector;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline evacuate} and {@code fenceline evacuations}. */
final class EvacuationCommands {
  private EvacuationCommands() {}

  @Command(
      name = "evacuate",
      description = "Fail over every plan that a site owns. Run it again to finish what is left.")
  static final class Evacuate extends ClientCommand {
    @Parameters(
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "The site to leave.")
    private String from = "";

    @Option(
        names = "--to",
        required = true,
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "The new owner.")
    private String to = "";

    @Option(names = "--planned", description = "Lose nothing and cut no power, or else turn back.")
    private boolean planned;

    @Option(names = "--dry-run", description = "Show the order and what each plan would meet.")
    private boolean dryRun;

    @Option(
        names = "--attest",
        split = ",",
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "Declare sites down for every plan, on your word. Needs --reason.")
    private List<String> attest = new ArrayList<>();

    @Option(names = "--accept-data-loss", description = "Go on however far behind a plan is.")
    private boolean acceptDataLoss;

    @Option(
        names = "--accept-unknown-loss",
        description = "Go on though a standby was last seen in step too long ago.")
    private boolean acceptUnknownLoss;

    @Option(
        names = "--max-loss-bytes",
        paramLabel = "N",
        description = "Move only the plans whose lag is known, and at most this.")
    private @Nullable Long maxLossBytes;

    @Option(
        names = "--parallel",
        paramLabel = "N",
        description =
            "How many plans may be on their way at once. Default: "
                + EvacuationOrder.DEFAULT_PARALLEL
                + ".")
    private int parallel = EvacuationOrder.DEFAULT_PARALLEL;

    @Option(names = "--reason", paramLabel = "TEXT", order = 90, description = "For the history.")
    private String reason = "";

    @Mixin private Selection selection = new Selection();
    @Mixin private Tagging tagging = new Tagging();
    @Mixin private Waiting waiting = new Waiting();

    @Override
    Exit run() {
      if (parallel < 1 || parallel > EvacuationOrder.MAX_PARALLEL) {
        throw misuse("--parallel must be from 1 to " + EvacuationOrder.MAX_PARALLEL);
      }
      if (to.equals(from)) {
        throw misuse("--to must not be the site that is evacuated");
      }
      if (attest.contains(to) || (planned && attest.contains(from))) {
        throw misuse(
            "--attest names neither the destination nor, with --planned, the site that hands over");
      }
      if (!attest.isEmpty() && reason.isBlank()) {
        throw misuse("--reason is required: say how you know that the site is down");
      }
      if (maxLossBytes != null && (maxLossBytes < 0 || planned || acceptDataLoss)) {
        throw misuse(
            "--max-loss-bytes is 0 or more, and goes with neither --planned nor --accept-data-loss");
      }
      Map<String, Object> body = new LinkedHashMap<>();
      body.put("from", from);
      body.put("to", to);
      body.put("selector", selection.selector(this).orElse(Selector.ALL).toString());
      body.put("planned", planned);
      body.put("dry_run", dryRun);
      body.put("accept_data_loss", acceptDataLoss);
      body.put("accept_unknown_loss", acceptUnknownLoss);
      body.put("parallel", parallel);
      body.put("reason", reason);
      tagging.addTo(body);
      if (maxLossBytes != null) {
        body.put("max_loss_bytes", maxLossBytes);
      }
      if (!attest.isEmpty()) {
        body.put("attest", Map.of("sites", attest, "reason", reason));
      }
      Patience patience = waiting.patience(this);
      return new Evacuations(api(), screen()).begin(body, patience);
    }
  }

  @Command(
      name = "evacuations",
      description = "List the evacuations; or show, follow or cancel one.")
  static final class Show extends ClientCommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "ID",
        converter = Converters.Name.class,
        description = "The evacuation's operation id.")
    private @Nullable String id;

    @Option(names = "--follow", description = "Watch it, and exit as evacuate does.")
    private boolean follow;

    @Option(names = "--cancel", description = "Start no more failovers. Those under way go on.")
    private boolean cancel;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why it is cancelled.")
    private String reason = "";

    @Override
    Exit run() {
      if (follow && cancel) {
        throw misuse("--follow and --cancel exclude each other");
      }
      if (id == null && (follow || cancel)) {
        throw misuse("name an evacuation; fenceline evacuations lists them");
      }
      Evacuations evacuations = new Evacuations(api(), screen());
      if (id == null) {
        return evacuations.list();
      } else if (cancel) {
        return evacuations.cancel(id, reason);
      }
      return follow ? evacuations.watch(id, Patience.UNTIL_BLOCKED) : evacuations.show(id);
    }
  }
}
