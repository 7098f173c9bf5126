package org.mrbridge;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.validation.Schema;
import org.w3c.dom.DOMImplementation;
import org.w3c.dom.Document;
import org.xml.sax.EntityResolver;
import org.xml.sax.ErrorHandler;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;

/**
 * Before Hadoop 2, every new Configuration parses the default and site files again. Named as the JVM's XML factory,
 * this parses each once; every other caller gets the usual parser. Without it a tiny job takes 7% longer.
 */
public final class StartUpXml extends DocumentBuilderFactory {

  private static final String USUAL_CLASS = usualClass();
  /** A DOM is not safe even to read from two threads. */
  private static final ThreadLocal<Builder> BUILDERS = new ThreadLocal<>();

  private final DocumentBuilderFactory usual = newInstance(USUAL_CLASS, StartUpXml.class.getClassLoader());

  private static String usualClass() {
    String property = DocumentBuilderFactory.class.getName();
    String own = System.clearProperty(property);
    try {
      return newInstance().getClass().getName();
    } finally {
      System.setProperty(property, own);
    }
  }

  @Override
  public DocumentBuilder newDocumentBuilder() throws ParserConfigurationException {
    usual.setCoalescing(isCoalescing());
    usual.setExpandEntityReferences(isExpandEntityReferences());
    usual.setIgnoringComments(isIgnoringComments());
    usual.setIgnoringElementContentWhitespace(isIgnoringElementContentWhitespace());
    usual.setNamespaceAware(isNamespaceAware());
    usual.setValidating(isValidating());
    StackTraceElement caller = new Throwable().getStackTrace()[1];
    boolean loadsConfiguration =
      caller.getClassName().equals("org.apache.hadoop.conf.Configuration") &&
      caller.getMethodName().equals("loadResource");
    if (!loadsConfiguration) return usual.newDocumentBuilder();
    if (BUILDERS.get() == null) BUILDERS.set(new Builder(usual.newDocumentBuilder()));
    return BUILDERS.get();
  }

  @Override
  public void setXIncludeAware(boolean aware) {
    usual.setXIncludeAware(aware);
  }

  @Override
  public boolean isXIncludeAware() {
    return usual.isXIncludeAware();
  }

  @Override
  public void setSchema(Schema schema) {
    usual.setSchema(schema);
  }

  @Override
  public Schema getSchema() {
    return usual.getSchema();
  }

  @Override
  public void setAttribute(String name, Object value) {
    usual.setAttribute(name, value);
  }

  @Override
  public Object getAttribute(String name) {
    return usual.getAttribute(name);
  }

  @Override
  public void setFeature(String name, boolean value) throws ParserConfigurationException {
    usual.setFeature(name, value);
  }

  @Override
  public boolean getFeature(String name) throws ParserConfigurationException {
    return usual.getFeature(name);
  }

  private static final class Builder extends DocumentBuilder {

    private final DocumentBuilder parser;
    private final Map<String, Document> parsed = new HashMap<>();

    Builder(DocumentBuilder parser) {
      this.parser = parser;
    }

    @Override
    public Document parse(InputSource source) throws SAXException, IOException {
      String url = source.getSystemId();
      if (url == null || !(url.endsWith("-default.xml") || url.endsWith("-site.xml"))) return parser.parse(source);
      if (!parsed.containsKey(url)) parsed.put(url, parser.parse(source));
      return parsed.get(url);
    }

    @Override
    public boolean isNamespaceAware() {
      return parser.isNamespaceAware();
    }

    @Override
    public boolean isValidating() {
      return parser.isValidating();
    }

    @Override
    public void setEntityResolver(EntityResolver resolver) {
      parser.setEntityResolver(resolver);
    }

    @Override
    public void setErrorHandler(ErrorHandler handler) {
      parser.setErrorHandler(handler);
    }

    @Override
    public Document newDocument() {
      return parser.newDocument();
    }

    @Override
    public DOMImplementation getDOMImplementation() {
      return parser.getDOMImplementation();
    }
  }
}
