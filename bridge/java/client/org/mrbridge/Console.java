package org.mrbridge;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;

/** The line to the Node client: one Form a line, each way. What Hadoop prints on stdout is passed along as a Form too. */
public final class Console {
  private final PrintStream out = System.out;
  private final BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

  public Console() {
    System.setOut(new PrintStream(new OutputStream() {
      @Override
      public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int from, int count) {
        send(new Form().put("printed", Base64.getEncoder().encodeToString(Arrays.copyOfRange(bytes, from, from + count))));
      }
    }));
  }

  public void send(Form message) {
    out.println(message);
    out.flush();
  }

  /** Null once the client has gone. */
  public Form receive() throws IOException {
    String line = in.readLine();
    return line == null ? null : Form.parse(line);
  }
}
