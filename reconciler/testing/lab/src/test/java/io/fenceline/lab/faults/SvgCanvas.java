package io.fenceline.lab.faults;

import java.util.Locale;

/** SVG shapes, in pixels. */
final class SvgCanvas {
  /** The room to allow for one character. */
  static final double CHARACTER = 6.2;

  private final StringBuilder shapes = new StringBuilder();

  void box(double x, double y, double width, double height, String colour, String tooltip) {
    shapes.append(
        String.format(
            Locale.ROOT,
            "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"",
            x,
            y,
            width,
            height,
            colour));
    shapes.append(tooltip.isEmpty() ? "/>\n" : "><title>" + escape(tooltip) + "</title></rect>\n");
  }

  void text(double x, double y, String colour, String text) {
    text(x, y, colour, text, "");
  }

  void heading(double x, double y, String colour, String text) {
    text(x, y, colour, text, " font-weight=\"bold\" font-size=\"13\"");
  }

  private void text(double x, double y, String colour, String text, String style) {
    shapes.append(
        String.format(
            Locale.ROOT,
            "<text x=\"%.1f\" y=\"%.1f\" fill=\"%s\"%s>%s</text>\n",
            x,
            y,
            colour,
            style,
            escape(text)));
  }

  /** Puts another drawing on top of this one. */
  void overlay(SvgCanvas other) {
    shapes.append(other.shapes);
  }

  String svg(int width, int height) {
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" \
        font-family="Helvetica, Arial, sans-serif" font-size="11">
        <rect width="100%%" height="100%%" fill="#fff"/>
        %s</svg>
        """
        .formatted(width, height, width, height, shapes);
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replaceAll("\\p{Cntrl}", " ");
  }
}
