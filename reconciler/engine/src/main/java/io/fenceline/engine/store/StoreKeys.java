package io.fenceline.engine.store;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Locale;

/** Where each record sits in the store. Every node mirrors the keys under {@link #LIVE}. */
public final class StoreKeys {
  public static final String LIVE = "live/";
  public static final String STORE = LIVE + "store";
  public static final String LEADER = LIVE + "leader";
  public static final String SOURCE = LIVE + "source";
  public static final String GIT_REFRESH = LIVE + "prompt";
  public static final String PLAN_STATES = LIVE + "plans/";
  public static final String DEFINITIONS = LIVE + "definitions/";
  public static final String CALLS = LIVE + "calls/";
  public static final String ARMED = LIVE + "armed/";
  public static final String REQUESTS = LIVE + "requests/";
  public static final String REPLIES = LIVE + "replies/";
  public static final String HEARTBEATS = LIVE + "reports/";
  public static final String QUERIES = LIVE + "queries/";
  public static final String ANSWERS = LIVE + "answers/";
  public static final String DEVICES = LIVE + "devices/";

  /** The two records under a shared device's prefix. */
  public static final String FIRING = "firing";

  public static final String VETO = "veto";
  public static final String BLOBS = LIVE + "blobs/";
  public static final String EVACUATIONS = LIVE + "evacuations/";
  public static final String MANIFESTS = LIVE + "manifests/";
  public static final String EVACUATION_RESULTS = LIVE + "evacuees/";

  public static final String TOKENS = LIVE + "tokens/";
  public static final String REVOCATIONS = LIVE + "revocations/";
  public static final String FILE_TOKENS = LIVE + "filetokens/";
  public static final String CERTIFICATES = LIVE + "certificates/";

  public static final String MEMBERS = "members/";

  /** Requests about evacuations queue under this name, which no plan can have. */
  public static final PlanName EVACUATION_QUEUE = new PlanName("~evacuations");

  private static final List<String> PER_PLAN_PREFIXES =
      List.of(PLAN_STATES, DEFINITIONS, ARMED, CALLS, REQUESTS);

  private StoreKeys() {}

  public static String planState(PlanName plan) {
    return PLAN_STATES + plan;
  }

  public static String definition(PlanName plan) {
    return DEFINITIONS + plan;
  }

  public static String armed(PlanName plan) {
    return ARMED + plan;
  }

  public static String call(PlanName plan, String id) {
    return CALLS + plan + "/" + id;
  }

  public static String request(PlanName plan, OperationId id) {
    return REQUESTS + plan + "/" + id;
  }

  public static String reply(OperationId id) {
    return REPLIES + id;
  }

  public static String heartbeat(NodeName node) {
    return HEARTBEATS + node;
  }

  /** The prefix of a shared device's records. */
  public static String devicePrefix(String identity) {
    return DEVICES + Sha256.of(identity) + "/";
  }

  public static String blob(String hash) {
    return BLOBS + hash;
  }

  public static String evacuation(OperationId id) {
    return EVACUATIONS + id;
  }

  public static String manifest(OperationId evacuation) {
    return MANIFESTS + evacuation + "/";
  }

  public static String manifest(OperationId evacuation, int page) {
    return manifest(evacuation) + String.format(Locale.ROOT, "%03d", page);
  }

  public static String evacuationResult(OperationId evacuation, PlanName plan) {
    return EVACUATION_RESULTS + evacuation + "/" + plan;
  }

  public static boolean isEvacuationKey(String key) {
    return key.startsWith(EVACUATION_RESULTS)
        || key.startsWith(MANIFESTS)
        || key.startsWith(EVACUATIONS);
  }

  /** The evacuation that a manifest page or a plan's result belongs to. */
  public static OperationId evacuationOf(String key) {
    return new OperationId(lastSegment(key.substring(0, key.lastIndexOf('/'))));
  }

  /** The prefix of the tokens in one node's file. */
  public static String fileTokens(NodeName node) {
    return FILE_TOKENS + node + "/";
  }

  /** The node that published a key: {@code live/KIND/NODE[/HASH]}. */
  public static NodeName publisherOf(String key) {
    return new NodeName(key.split("/", 4)[2]);
  }

  public static String member(NodeName node) {
    return MEMBERS + node;
  }

  public static String restored(PlanName plan) {
    return "restored/" + plan;
  }

  public static String history(PlanName plan) {
    return "history/" + plan + "/";
  }

  /**
   * The key counts down as the tick rises. A scan only goes forwards, and so returns the newest
   * history first.
   */
  public static String history(PlanName plan, Tick tick) {
    return history(plan) + (Long.MAX_VALUE - tick.value());
  }

  /** Whether a key holds a plan's state, definition, arming record, call or request. */
  public static boolean isPlanKey(String key) {
    for (String prefix : PER_PLAN_PREFIXES) {
      if (key.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }

  /** The plan of a key for which {@link #isPlanKey} holds: {@code live/KIND/PLAN[/ID]}. */
  public static PlanName planOf(String key) {
    int start = key.indexOf('/', LIVE.length()) + 1;
    int end = key.indexOf('/', start);
    return new PlanName(key.substring(start, end < 0 ? key.length() : end));
  }

  public static String lastSegment(String key) {
    return key.substring(key.lastIndexOf('/') + 1);
  }
}
