package io.fenceline.cli.demo;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;

/** A private page that signs in to the console, so that the token is on no command line. */
record ConsoleLink(Path page) {
  static ConsoleLink write(Path directory, String url, String token) throws IOException {
    Path page =
        Files.createFile(
            directory.resolve("console.html"),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    Files.writeString(
        page,
        "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s/#token=%s\">\n"
            .formatted(url, token));
    return new ConsoleLink(page);
  }

  /** Hands the page to the desktop's browser; false if there is no desktop. */
  boolean open(Map<String, String> environment) {
    boolean mac = System.getProperty("os.name").startsWith("Mac");
    // Without a display, xdg-open would start a text browser over the story.
    if (!mac
        && !environment.containsKey("DISPLAY")
        && !environment.containsKey("WAYLAND_DISPLAY")) {
      return false;
    }
    try {
      new ProcessBuilder(mac ? "open" : "xdg-open", page.toString())
          .redirectErrorStream(true)
          .redirectOutput(Redirect.DISCARD)
          .start();
      return true;
    } catch (IOException noOpener) {
      return false;
    }
  }
}
