package org.mrbridge;

import java.io.UnsupportedEncodingException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;

/** Named fields in URL form encoding, which the JDK and Node both read. No JSON library is common to all Hadoops. */
public final class Form {
  private final Map<String, String> fields = new LinkedHashMap<>();

  public static Form parse(String text) {
    Form form = new Form();
    for (String pair : text.split("&")) {
      int equals = pair.indexOf('=');
      if (equals > 0) form.put(decode(pair.substring(0, equals)), decode(pair.substring(equals + 1)));
    }
    return form;
  }

  /** A null value leaves the field out. */
  public Form put(String name, Object value) {
    if (value != null) fields.put(name, value.toString());
    return this;
  }

  public String get(String name) {
    return fields.get(name);
  }

  public Iterable<Map.Entry<String, String>> entries() {
    return fields.entrySet();
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner("&");
    for (Map.Entry<String, String> field : entries()) text.add(encode(field.getKey()) + "=" + encode(field.getValue()));
    return text.toString();
  }

  private static String encode(String text) {
    try {
      return URLEncoder.encode(text, "UTF-8");
    } catch (UnsupportedEncodingException e) {
      throw new AssertionError(e);
    }
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text, "UTF-8");
    } catch (UnsupportedEncodingException e) {
      throw new AssertionError(e);
    }
  }
}
