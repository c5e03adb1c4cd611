package io.fenceline.plans.files;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** A repository's plan and policy files as a zip archive, which is how a node is sent them. */
public final class PlanArchive {
  public static final int MAX_BYTES = RepositoryLimits.MAX_TOTAL_BYTES;

  private PlanArchive() {}

  public static byte[] pack(SourceTree tree) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (SourceFile file : tree.files()) {
        zip.putNextEntry(new ZipEntry(file.path()));
        zip.write(file.content().load());
      }
    }
    return bytes.toByteArray();
  }

  /** Every YAML file in it. They are read from the archive, so it must stay open. */
  public static SourceTree list(ZipFile zip) throws IOException {
    SourceTree tree = new SourceTree();
    Set<String> names = new HashSet<>();
    for (Iterator<? extends ZipEntry> all = zip.entries().asIterator();
        all.hasNext() && !tree.isOverLimit(); ) {
      ZipEntry entry = all.next();
      if (SourceTree.isYaml(entry.getName())) {
        if (!names.add(entry.getName())) {
          throw new ZipException(entry.getName() + " is in it twice");
        }
        tree.add(new SourceFile(entry.getName(), entry.getSize(), null, () -> read(zip, entry)));
      }
    }
    return tree;
  }

  private static byte[] read(ZipFile zip, ZipEntry entry) throws IOException {
    try (InputStream in = zip.getInputStream(entry)) {
      byte[] content = in.readNBytes((int) entry.getSize() + 1);
      if (content.length != entry.getSize()) {
        throw new ZipException(entry.getName() + " is not of the size that it declares");
      }
      return content;
    }
  }
}
