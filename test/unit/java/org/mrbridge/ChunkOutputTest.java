package org.mrbridge;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.Test;

public final class ChunkOutputTest {

  private static final String LONG = "x".repeat(2 * Pipe.MAX_CHUNK + 5);

  private final ScriptedAgent agent = new ScriptedAgent(List.of());
  private final ChunkOutput out = new ChunkOutput(agent, AgentProtocol.DATA);

  private void write(String text) throws IOException {
    out.write(text.getBytes(StandardCharsets.UTF_8));
  }

  private String sent() throws IOException {
    out.flush();
    return agent.received.toString(StandardCharsets.UTF_8);
  }

  @Test
  public void whatIsHeldGoesOutInOrderOnceReleased() throws IOException {
    write("a");
    out.hold();
    write(LONG);
    assertEquals("a", sent());
    write("b");
    out.release();
    write("c");
    assertEquals("a" + LONG + "bc", sent());
  }

  @Test
  public void aDropTakesBackOnlyWhatCameSinceTheHold() throws IOException {
    out.hold();
    write("a");
    out.release();
    out.hold();
    write(LONG);
    assertTrue(out.drop());
    write("b");
    assertEquals("ab", sent());
  }

  @Test
  public void past32MegabytesItCannotBeTakenBack() throws IOException {
    byte[] chunk = new byte[Pipe.MAX_CHUNK];
    out.hold();
    for (int i = 0; i < 128; i++) out.write(chunk);
    assertEquals(0, agent.received.size());
    out.write(chunk);
    assertEquals(129L * chunk.length, agent.received.size());
    assertFalse(out.drop());
  }
}
