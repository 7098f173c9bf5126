package org.mrbridge;

import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;
import javax.xml.transform.ErrorListener;
import javax.xml.transform.Result;
import javax.xml.transform.Source;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.URIResolver;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.w3c.dom.Node;

/**
 * Writes a Configuration's document with the JDK's stream writer, since its transformer would load every charset first.
 * Without it a tiny job takes 4% longer.
 */
final class JobXmlWriter extends Transformer {

  @Override
  public void transform(Source source, Result result) throws TransformerException {
    StreamResult to = (StreamResult) result;
    // Hadoop 0.20 gives a stream, and 1.x a writer.
    Writer out =
      to.getWriter() != null ? to.getWriter() : new OutputStreamWriter(to.getOutputStream(), StandardCharsets.UTF_8);
    try {
      StringWriter text = new StringWriter();
      XMLStreamWriter xml = XMLOutputFactory.newInstance().createXMLStreamWriter(text);
      xml.writeStartDocument();
      writeChildren(((DOMSource) source).getNode(), xml);
      xml.flush();
      // A parser would read a bare CR as LF.
      out.write(text.toString().replace("\r", "&#13;"));
      out.flush();
    } catch (IOException | XMLStreamException e) {
      throw new TransformerException(e);
    }
  }

  private static void writeChildren(Node parent, XMLStreamWriter xml) throws XMLStreamException {
    for (Node node = parent.getFirstChild(); node != null; node = node.getNextSibling()) {
      if (node.getNodeType() == Node.TEXT_NODE) xml.writeCharacters(node.getNodeValue());
      if (node.getNodeType() != Node.ELEMENT_NODE) continue;
      xml.writeStartElement(node.getNodeName());
      writeChildren(node, xml);
      xml.writeEndElement();
    }
  }

  // Hadoop calls none of these.
  @Override
  public void setParameter(String name, Object value) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Object getParameter(String name) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void clearParameters() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setURIResolver(URIResolver resolver) {
    throw new UnsupportedOperationException();
  }

  @Override
  public URIResolver getURIResolver() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setOutputProperties(Properties properties) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Properties getOutputProperties() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setOutputProperty(String name, String value) {
    throw new UnsupportedOperationException();
  }

  @Override
  public String getOutputProperty(String name) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setErrorListener(ErrorListener listener) {
    throw new UnsupportedOperationException();
  }

  @Override
  public ErrorListener getErrorListener() {
    throw new UnsupportedOperationException();
  }
}
