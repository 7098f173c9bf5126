package org.mrbridge;

import java.nio.charset.StandardCharsets;
import java.util.Random;

final class Texts {

  private static final String[] PIECES = { "\n", "\r", "\r\n", "\t", ":", "::", "a", "é", "words of a line" };

  private Texts() {}

  /** Thick with line ends and separators. */
  static byte[] random(Random random, int pieces) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < pieces; i++) text.append(PIECES[random.nextInt(PIECES.length)]);
    return text.toString().getBytes(StandardCharsets.UTF_8);
  }
}
