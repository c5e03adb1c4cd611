package io.fenceline.driver;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A physical host, as its BMC or its own firmware tables describe it. Make one with {@link #of}.
 *
 * @param uuid the system UUID; null if it is unknown or a placeholder
 * @param serial the system serial number; null if it is unknown or a placeholder
 * @param restorePolicy the driver's name for what the host does when mains power returns; null if
 *     it stays off, if that is unknown, or if a fence never changes it
 */
public record Machine(
    @Nullable String uuid, @Nullable String serial, @Nullable String restorePolicy) {
  private static final Pattern UUID_FORM =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  private static final Pattern SERIAL_FORM = Pattern.compile("[ -~]{1,64}");

  /** Boards and simulators ship with these, so unrelated hosts share them. */
  private static final List<String> DEFAULT_UUIDS =
      List.of(
          "03000200-0400-0500-0006-000700080009", // AMI firmware
          "4c4c4544-0000-2010-8020-80c04f202020", // Dell, with no service tag
          "12345678-1234-5678-90ab-cddeefaabbcc",
          "11111111-2222-3333-4444-555555555555",
          "890e2d14-cacd-45d1-ae66-bc80e8bfeb0f",
          "00112233-4455-6677-8899-aabbccddeeff",
          "00010203-0405-0607-0809-0a0b0c0d0e0f",
          "01020304-0506-0708-090a-0b0c0d0e0f10",
          "a1234567-89ab-cdef-a123-456789abcdef", // OpenIPMI's sample configuration
          "27946b59-9e44-4fa7-8e91-f3527a1ef094", // sushy-tools' fake system
          "38947555-7742-3448-3784-823347823834"); // DMTF's mock-up

  /** In lower case, with only their letters and digits. */
  private static final Set<String> DEFAULT_SERIALS =
      Set.of(
          "na",
          "none",
          "null",
          "empty",
          "unknown",
          "invalid",
          "oem",
          "default",
          "defaultstring",
          "notspecified",
          "notapplicable",
          "notavailable",
          "notpresent",
          "notset",
          "tobefilledbyoem",
          "serialnumber",
          "systemserialnumber",
          "chassisserialnumber",
          "sys1234567890",
          "437xr1138r2"); // DMTF's mock-up

  /** Takes values as firmware reports them, and leaves out those that identify no one host. */
  public static Machine of(
      @Nullable String uuid, @Nullable String serial, @Nullable String restorePolicy) {
    return new Machine(
        uuid == null ? null : realUuid(uuid.strip().toLowerCase(Locale.ROOT)),
        serial == null ? null : realSerial(serial.strip()),
        restorePolicy);
  }

  /** The UUID that 16 bytes in SMBIOS's order stand for. */
  public static String uuidOf(byte[] smbios) {
    ByteBuffer bytes = ByteBuffer.wrap(smbios);
    return mixedEndian(new UUID(bytes.getLong(), bytes.getLong())).toString();
  }

  /** Whether the two are known to be the same host. A serial number counts only without UUIDs. */
  public boolean isSameAs(Machine other) {
    if (uuid != null && other.uuid != null) {
      return sameUuid(uuid, other.uuid);
    }
    return serial != null && serial.equalsIgnoreCase(other.serial);
  }

  /** Whether the two are known to be different hosts. */
  public boolean differsFrom(Machine other) {
    boolean comparable =
        (uuid != null && other.uuid != null) || (serial != null && other.serial != null);
    return comparable && !isSameAs(other);
  }

  private static @Nullable String realUuid(String uuid) {
    boolean real =
        UUID_FORM.matcher(uuid).matches()
            && !uuid.replace("-", "").matches("(00|ff)+|(..)\\2+")
            && DEFAULT_UUIDS.stream().noneMatch(known -> sameUuid(known, uuid));
    return real ? uuid : null;
  }

  private static @Nullable String realSerial(String serial) {
    String plain = serial.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    boolean real =
        SERIAL_FORM.matcher(serial).matches()
            && !plain.matches("(.)\\1*|0?12345(6|67|678|6789|67890|6789ab(cdef)?)?|")
            && !DEFAULT_SERIALS.contains(plain);
    return real ? serial : null;
  }

  /** Either side may have read its bytes in the wrong order. */
  private static boolean sameUuid(String one, String other) {
    return !Collections.disjoint(byteOrders(one), byteOrders(other));
  }

  /** The three orders in use: RFC 4122's, SMBIOS's, and IPMI's, which reverses all 16 bytes. */
  private static List<String> byteOrders(String text) {
    if (!UUID_FORM.matcher(text).matches()) {
      return List.of(text);
    }
    UUID uuid = UUID.fromString(text);
    UUID reversed =
        new UUID(
            Long.reverseBytes(uuid.getLeastSignificantBits()),
            Long.reverseBytes(uuid.getMostSignificantBits()));
    return Stream.of(uuid, mixedEndian(uuid), reversed).map(UUID::toString).toList();
  }

  /** SMBIOS reverses the bytes within each of the first three fields. */
  private static UUID mixedEndian(UUID uuid) {
    long high = uuid.getMostSignificantBits();
    ByteBuffer swapped =
        ByteBuffer.allocate(Long.BYTES)
            .putInt(Integer.reverseBytes((int) (high >>> 32)))
            .putShort(Short.reverseBytes((short) (high >>> 16)))
            .putShort(Short.reverseBytes((short) high));
    return new UUID(swapped.getLong(0), uuid.getLeastSignificantBits());
  }
}
