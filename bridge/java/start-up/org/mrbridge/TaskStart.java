package org.mrbridge;

import java.io.IOException;
import javax.xml.transform.ErrorListener;
import javax.xml.transform.Source;
import javax.xml.transform.Templates;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerConfigurationException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.URIResolver;
import org.apache.hadoop.conf.Configuration;

/**
 * Spares a task JVM two slow parts of its start. Hadoop asks for an XML transformer to copy job.xml, just before it
 * starts its metrics. Named as the JVM's factory, this serves that one call. Every other goes to the usual factory.
 * Without it a tiny job takes 10% longer.
 */
public final class TaskStart extends TransformerFactory {

  private TransformerFactory usual;

  public TaskStart() {
    System.clearProperty(TransformerFactory.class.getName());
  }

  @Override
  public Transformer newTransformer() throws TransformerConfigurationException {
    String caller = new Throwable().getStackTrace()[1].getClassName();
    if (!caller.equals(Configuration.class.getName())) return usual().newTransformer();
    try {
      UnwatchedMetrics.install();
    } catch (IOException e) {
      throw new TransformerConfigurationException(e);
    }
    return new JobXmlWriter();
  }

  private TransformerFactory usual() {
    if (usual == null) usual = newInstance();
    return usual;
  }

  @Override
  public Transformer newTransformer(Source source) throws TransformerConfigurationException {
    return usual().newTransformer(source);
  }

  @Override
  public Templates newTemplates(Source source) throws TransformerConfigurationException {
    return usual().newTemplates(source);
  }

  @Override
  public void setURIResolver(URIResolver resolver) {
    usual().setURIResolver(resolver);
  }

  @Override
  public URIResolver getURIResolver() {
    return usual().getURIResolver();
  }

  @Override
  public void setFeature(String name, boolean value) throws TransformerConfigurationException {
    usual().setFeature(name, value);
  }

  @Override
  public boolean getFeature(String name) {
    return usual().getFeature(name);
  }

  @Override
  public void setAttribute(String name, Object value) {
    usual().setAttribute(name, value);
  }

  @Override
  public Object getAttribute(String name) {
    return usual().getAttribute(name);
  }

  @Override
  public void setErrorListener(ErrorListener listener) {
    usual().setErrorListener(listener);
  }

  @Override
  public ErrorListener getErrorListener() {
    return usual().getErrorListener();
  }

  @Override
  public Source getAssociatedStylesheet(Source source, String media, String title, String charset)
    throws TransformerConfigurationException {
    return usual().getAssociatedStylesheet(source, media, title, charset);
  }
}
