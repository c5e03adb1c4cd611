package io.fenceline.engine.backup;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.api.BadBackupException;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.Json;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.model.access.Token;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Reads and checks a backup a line at a time, for a restore and for the {@code backup} command. It
 * keeps the states and the accepted commit, which fit in memory. History may not fit, so it is
 * handed to the caller. Any fault throws {@link BadBackupException}.
 */
public final class BackupReader {
  private static final long MAX_KEPT_CHARS = 256L << 20;
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final String NAME = "[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}";
  private static final Pattern PLAN = Pattern.compile(StoreKeys.PLAN_STATES + NAME);
  private static final Pattern DEFINITION = Pattern.compile(StoreKeys.DEFINITIONS + NAME);
  private static final Pattern BLOB = Pattern.compile(StoreKeys.BLOBS + "[0-9a-f]{64}");
  private static final Pattern REVOCATION = Pattern.compile(StoreKeys.REVOCATIONS + "[0-9a-f]{64}");
  private static final Pattern HISTORY = Pattern.compile("history/(" + NAME + ")/[0-9]{19}");

  private final LineChecksum checksum = new LineChecksum();
  private final Map<PlanName, PlanState> states = new TreeMap<>();
  private final Map<String, String> blobs = new TreeMap<>();
  private final List<Token.Revocation> revocations = new ArrayList<>();
  private BackupFormat.@Nullable Header header;
  private BackupFormat.@Nullable Trailer trailer;
  private SourceRecord source = SourceRecord.NONE;
  private @Nullable RawHistoryRecord lastHistory;

  /** The line before a state is its definition. */
  private Store.@Nullable Entry lastDefinition;

  private long line;
  private long keptChars;
  private long historyRecords;

  /**
   * Everything in a valid backup except its history.
   *
   * @param blobs the text of the accepted commit's blobs, by hash
   * @param plans the accepted commit's plans
   */
  public record Contents(
      BackupFormat.Header header,
      String checksum,
      SourceRecord.@Nullable Accepted accepted,
      Map<String, String> blobs,
      Map<PlanName, Plan> plans,
      Map<PlanName, PlanState> states,
      List<Token.Revocation> revocations,
      long historyRecords) {}

  /** Takes the next line. Returns its record, if that is history. */
  public Optional<RawHistoryRecord> read(String raw) {
    line++;
    String text = line == 1 && raw.startsWith(BYTE_ORDER_MARK) ? raw.substring(1) : raw;
    if (trailer != null) {
      if (text.isBlank()) {
        return Optional.empty();
      }
      throw bad("there is more after the trailer");
    }
    try {
      JsonNode json = Json.MAPPER.readTree(text);
      Optional<RawHistoryRecord> past = Optional.empty();
      if (header == null) {
        header = header(json);
      } else if (json.has("error")) {
        throw bad("the backup failed here: " + json.path("error").asString(""));
      } else if (json.has("sha256")) {
        end(Json.MAPPER.treeToValue(json, BackupFormat.Trailer.class));
      } else {
        past = record(json);
      }
      checksum.add(text);
      return past;
    } catch (JacksonException e) {
      throw bad(header == null ? "this is not a Fenceline backup" : "it is cut short, or damaged");
    } catch (UnreadableRecordException e) {
      throw bad(String.valueOf(e.getMessage()));
    }
  }

  /** The header of a file, from its first line alone. */
  public static BackupFormat.Header headerOf(String firstLine) {
    BackupReader reader = new BackupReader();
    reader.read(firstLine);
    return requireNonNull(reader.header);
  }

  /** To be called after the last line. */
  public Contents finish() {
    if (header == null || trailer == null) {
      line++;
      throw bad(header == null ? "the file is empty" : "the file is cut short: it has no trailer");
    }
    SourceRecord.Accepted accepted = source.accepted();
    Map<String, String> needed = new TreeMap<>();
    Map<PlanName, Plan> plans = new TreeMap<>();
    for (String page : accepted == null ? List.<String>of() : accepted.pages()) {
      blob(page, SourceRecord.Page.class, needed)
          .plans()
          .forEach((name, hash) -> plans.put(name, blob(hash, Plan.class, needed)));
    }
    return new Contents(
        header, trailer.sha256(), accepted, needed, plans, states, revocations, historyRecords);
  }

  private BackupFormat.Header header(JsonNode json) {
    if (!BackupFormat.KIND.equals(json.path("kind").asString(""))) {
      throw bad("this is not a Fenceline backup");
    }
    int format = json.path("format").asInt(0);
    if (format > BackupFormat.FORMAT) {
      throw bad("a newer Fenceline wrote it, in format " + format + "; use that version");
    }
    if (format < 1 || !json.path("store").isString() || !json.path("taken").isString()) {
      throw bad("the header is damaged");
    }
    try {
      return Json.MAPPER.treeToValue(json, BackupFormat.Header.class);
    } catch (JacksonException e) {
      throw bad("the header is damaged");
    }
  }

  private void end(BackupFormat.Trailer found) {
    long records = line - 2;
    if (found.records() != records) {
      throw bad("the trailer counts " + found.records() + " records, and the file has " + records);
    }
    if (!checksum.finish().equals(found.sha256())) {
      throw bad("the checksum does not match: the file has been altered");
    }
    trailer = found;
  }

  private Optional<RawHistoryRecord> record(JsonNode json) {
    String key = json.path("key").asString("");
    String value = json.path("value").asString("");
    if (!BackupFormat.Item.of(key, value).crc32c().equals(json.path("crc32c").asString(""))) {
      throw bad("its checksum does not match: it has been altered");
    }
    Store.Entry entry = new Store.Entry(key, value, 0);
    Matcher history = HISTORY.matcher(key);
    if (history.matches()) {
      return Optional.of(readHistory(new PlanName(history.group(1)), entry));
    }
    keptChars += value.length();
    if (keptChars > MAX_KEPT_CHARS) {
      throw bad("the plans are larger than the limit of " + (MAX_KEPT_CHARS >> 20) + " MiB");
    } else if (key.equals(StoreKeys.SOURCE)) {
      source = RecordCodec.decode(entry, SourceRecord.class).value();
    } else if (BLOB.matcher(key).matches()) {
      blobs.put(StoreKeys.lastSegment(key), value);
    } else if (REVOCATION.matcher(key).matches()) {
      revocations.add(RecordCodec.decode(entry, Token.Revocation.class).value());
    } else if (DEFINITION.matcher(key).matches()) {
      lastDefinition = entry;
    } else if (PLAN.matcher(key).matches()) {
      addState(key, PlanStateRecord.read(entry, lastDefinition));
    } else {
      throw bad("a backup holds no record of this kind");
    }
    return Optional.empty();
  }

  private void addState(String key, PlanState state) {
    if (!key.equals(StoreKeys.planState(state.plan().name()))
        || !state.sites().keySet().equals(state.plan().sites().keySet())
        || states.put(state.plan().name(), state) != null) {
      throw bad("it is not the only state record of " + key);
    }
  }

  private RawHistoryRecord readHistory(PlanName plan, Store.Entry entry) {
    RawHistoryRecord history = RawHistoryRecord.of(plan, entry);
    PlanState state = states.get(plan);
    boolean inOrder =
        lastHistory == null
            || lastHistory.plan().compareTo(plan) < 0
            || (lastHistory.plan().equals(plan) && history.tick().isBefore(lastHistory.tick()));
    if (state == null || state.tick().isBefore(history.tick()) || !inOrder) {
      throw bad("this history of " + plan + " is out of place");
    }
    lastHistory = history;
    historyRecords++;
    return history;
  }

  private <T> T blob(String hash, Class<T> type, Map<String, String> needed) {
    String text = blobs.get(hash);
    if (text == null) {
      throw bad("the accepted commit needs " + StoreKeys.blob(hash) + ", which the file lacks");
    }
    needed.put(hash, text);
    try {
      return RecordCodec.decode(StoreKeys.blob(hash), text, type);
    } catch (UnreadableRecordException e) {
      throw bad(String.valueOf(e.getMessage()));
    }
  }

  private BadBackupException bad(String cause) {
    return new BadBackupException(line, cause);
  }
}
