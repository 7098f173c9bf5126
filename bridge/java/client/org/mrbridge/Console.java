package org.mrbridge;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;

/** The line to the Node client: one message a line, each way. What Hadoop prints on stdout goes as one too. */
public final class Console {

  private final PrintStream out;
  private final BufferedReader in;

  Console(InputStream in, OutputStream out) {
    this.in = new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8));
    this.out = new PrintStream(out);
  }

  public Console() {
    this(System.in, System.out);
    System.setOut(
      new PrintStream(
        new OutputStream() {
          @Override
          public void write(int b) {
            write(new byte[] { (byte) b }, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int from, int count) {
            ClientProtocol.Printed printed = new ClientProtocol.Printed();
            printed.bytes = Base64.getEncoder().encodeToString(Arrays.copyOfRange(bytes, from, from + count));
            send(printed);
          }
        }
      )
    );
  }

  /** A string goes as the text of an Answer. */
  public void send(Object message) {
    out.println(Form.write(message instanceof String ? ClientProtocol.answer((String) message) : message));
    out.flush();
  }

  /** What answers Node's questions. */
  public interface Answerer {
    Object answer(ClientProtocol.Question question) throws Exception;
  }

  /** Answers questions until Node sends instructions instead. Null once the client has gone. */
  public ClientProtocol.Instructions serve(Answerer answerer) throws IOException {
    for (String line; (line = in.readLine()) != null; ) {
      if (!Form.decode(line).containsKey("ask")) return Form.read(line, ClientProtocol.Instructions.class);
      try {
        send(answerer.answer(Form.read(line, ClientProtocol.Question.class)));
      } catch (Exception e) {
        send(ClientProtocol.failure(e, 1));
      }
    }
    return null;
  }

  /** Null once the client has gone. */
  public <T> T receive(Class<T> type) throws IOException {
    String line = in.readLine();
    return line == null ? null : Form.read(line, type);
  }
}
